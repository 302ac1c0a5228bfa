"""Writes a folder for each public host, with one package called leaf in each registry."""

import hashlib
import io
import json
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(sys.argv[1])


def put(path: str, content: str | bytes) -> str:
    data = content.encode() if isinstance(content, str) else content
    (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
    (ROOT / path).write_bytes(data)
    return hashlib.sha256(data).hexdigest()


def zipped(files: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out.getvalue()


def tarred(files: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return out.getvalue()


wheel = "files.pythonhosted.org/packages/leaf-1.0-py3-none-any.whl"
put("pypi.org/simple/leaf/index.html", f'<!DOCTYPE html><a href="https://{wheel}">{Path(wheel).name}</a>')
put(wheel, zipped({
    "leaf.py": "",
    "leaf-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: leaf\nVersion: 1.0\n",
    "leaf-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "leaf-1.0.dist-info/RECORD": "",
}))

package = {"name": "leaf", "version": "1.0.0"}
put("registry.npmjs.org/files/leaf.tgz", tarred({"package/package.json": json.dumps(package)}))
version = package | {"dist": {"tarball": "https://registry.npmjs.org/files/leaf.tgz"}}
put("registry.npmjs.org/leaf", json.dumps({"name": "leaf", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}))

crate = tarred({"leaf-1.0.0/Cargo.toml": '[package]\nname = "leaf"\nversion = "1.0.0"\n', "leaf-1.0.0/src/lib.rs": ""})
checksum = put("static.crates.io/crates/leaf/1.0.0/download", crate)
put("index.crates.io/config.json", json.dumps({"dl": "https://static.crates.io/crates"}))
put("index.crates.io/le/af/leaf", json.dumps({"name": "leaf", "vers": "1.0.0", "deps": [], "cksum": checksum, "features": {}}))

put("proxy.golang.org/code.example/leaf/@v/v1.0.0.info", '{"Version":"v1.0.0"}')
put("proxy.golang.org/code.example/leaf/@v/v1.0.0.mod", "module code.example/leaf\n")
put("proxy.golang.org/code.example/leaf/@v/v1.0.0.zip", zipped({"code.example/leaf@v1.0.0/go.mod": "module code.example/leaf\n"}))

put("repo.maven.apache.org/maven2/example/leaf/1/leaf-1.pom", (
    "<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>leaf</artifactId>"
    "<version>1</version><packaging>pom</packaging></project>"
))

put("api.github.com/graphql", json.dumps({"data": {"repository": {"hasIssuesEnabled": True, "issues": {"nodes": [{"title": "A leak"}]}}}}))
put("docs.python.org/3/library/json.html", "<h1>The json module</h1>")

weights = "A large file.\n"
oid = put("github-cloud.githubusercontent.com/media/weights", weights)
download = {"download": {"href": "https://github-cloud.githubusercontent.com/media/weights?X-Amz-Signature=9f86d081"}}
put("github.com/team/app.git/info/lfs/objects/batch", json.dumps({"objects": [{"oid": oid, "size": len(weights), "actions": download}]}))
with tempfile.TemporaryDirectory() as work:
    Path(work, ".gitattributes").write_text("*.bin filter=lfs\n")
    Path(work, "weights.bin").write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(weights)}\n")
    subprocess.run(["sh", "-ec", """
        git init -q --bare -b main "$0/git.example/app.git"
        git init -q --bare -b main "$0/github.com/team/app.git"
        git init -q -b main && git add . && git -c user.name=test -c user.email=test@own.example commit -qm Start
        git push -q "$0/github.com/team/app.git" main
    """, ROOT], cwd=work, check=True, env={"PATH": "/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"})
