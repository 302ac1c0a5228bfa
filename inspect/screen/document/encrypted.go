package document

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"regexp"
	"slices"

	"github.com/ledongthuc/pdf"
)

// openPDF opens a file that needs no password, and returns the key to its
// strings if they are still encrypted. The library decrypts 128-bit files. One
// in AES-256 has a single key, so its streams are decrypted here, in place.
func openPDF(data []byte) (*pdf.Reader, cipher.Block, error) {
	file, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if err == nil || !bytes.Contains(data, []byte("/AESV3")) {
		return file, nil, err
	}
	for part := range bytes.SplitAfterSeq(data, []byte("/Encrypt")) {
		if bytes.HasSuffix(part, []byte("/Encrypt")) {
			part[len(part)-1] = 'T' // so that the library does not refuse it
		}
	}
	if file, err = pdf.NewReader(bytes.NewReader(data), int64(len(data))); err != nil {
		return nil, nil, err
	}
	key, err := fileKey(file.Trailer().Key("EncrypT"))
	if err != nil {
		return nil, nil, err
	}
	opening := regexp.MustCompile(`>>\s*stream\r?\n`)
	for object := range bytes.SplitSeq(data, []byte("endstream")) {
		if at := opening.FindIndex(object); at != nil && !bytes.Contains(object[:at[0]], []byte("/XRef")) {
			stream := object[at[1]:]
			stream = stream[:len(stream)&^(aes.BlockSize-1)]
			for i := copy(stream, decrypt(key, stream)); i < len(stream); i++ {
				stream[i] = ' '
			}
		}
	}
	return file, key, nil
}

// fileKey returns the key that the empty password unlocks (ISO 32000-2, 7.6.4.3).
func fileKey(encryption pdf.Value) (cipher.Block, error) {
	user, key := []byte(encryption.Key("U").RawString()), []byte(encryption.Key("UE").RawString())
	revision := encryption.Key("R").Int64()
	if len(user) < 48 || len(key) < 32 || !bytes.Equal(passwordHash(user[32:40], revision), user[:32]) {
		return nil, errors.New("it needs a password")
	}
	outer, _ := aes.NewCipher(passwordHash(user[40:48], revision)) // any 32 bytes are a key
	cipher.NewCBCDecrypter(outer, make([]byte, aes.BlockSize)).CryptBlocks(key, key[:32])
	return aes.NewCipher(key[:32])
}

// passwordHash is the standard's hash of an empty password.
func passwordHash(salt []byte, revision int64) []byte {
	first := sha256.Sum256(salt)
	hash := first[:]
	for round, done := 1, revision < 6; !done; round++ {
		block, _ := aes.NewCipher(hash[:16])
		mixed := bytes.Repeat(hash, 64)
		cipher.NewCBCEncrypter(block, hash[16:32]).CryptBlocks(mixed, mixed)
		sum := 0
		for _, b := range mixed[:16] {
			sum += int(b)
		}
		h := sha256.New()
		switch sum % 3 {
		case 1:
			h = sha512.New384()
		case 2:
			h = sha512.New()
		}
		h.Write(mixed)
		hash, done = h.Sum(nil), round >= 64 && int(mixed[len(mixed)-1]) <= round-32
	}
	return hash[:32]
}

// decrypt returns data itself unless it has the length and padding of an
// encrypted string or stream. Strings inside streams are not encrypted again.
func decrypt(key cipher.Block, data []byte) []byte {
	if len(data) < 2*aes.BlockSize || len(data)%aes.BlockSize != 0 {
		return data
	}
	plain := make([]byte, len(data)-aes.BlockSize)
	cipher.NewCBCDecrypter(key, data[:aes.BlockSize]).CryptBlocks(plain, data[aes.BlockSize:])
	padding := plain[len(plain)-1:]
	if n := int(padding[0]); n >= 1 && n <= aes.BlockSize && bytes.HasSuffix(plain, slices.Repeat(padding, n)) {
		return plain[:len(plain)-n]
	}
	return data
}
