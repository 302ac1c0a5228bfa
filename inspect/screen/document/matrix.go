package document

import "github.com/ledongthuc/pdf"

// A matrix is an affine transform, in PDF's order.
type matrix [6]float64

func identity() matrix          { return shift(0, 0) }
func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

func (m matrix) times(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

// numbers returns the first six numbers of an array.
func numbers(array pdf.Value) (m matrix) {
	for i := range m {
		m[i] = array.Index(i).Float64()
	}
	return m
}
