#!/usr/bin/env bash
# Gradescope runs this once, to build its image. AUTOGRADER moves the folder, for trying it elsewhere.
set -euo pipefail
cd "${AUTOGRADER:-/autograder}"

# Ubuntu 22.04 has Python 3.10, which is too old. So the instructor's version is taken from conda-forge.
if [ ! -x environment/bin/python ]; then
    mkdir -p installer
    python3 - <<'PYTHON'
import hashlib, io, platform, sys, tarfile, urllib.request

system, digest = {
    "x86_64": ("linux-64", "8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd"),
    "aarch64": ("linux-aarch64", "e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f"),
}[platform.machine()]
address = f"https://conda.anaconda.org/conda-forge/{system}/micromamba-2.9.0-0.tar.bz2"
content = urllib.request.urlopen(address, timeout=300).read()
if hashlib.sha256(content).hexdigest() != digest:
    sys.exit(f"{address} is not the file that was expected.")
with tarfile.open(fileobj=io.BytesIO(content)) as archive, open("installer/micromamba", "wb") as program:
    program.write(archive.extractfile("bin/micromamba").read())
PYTHON
    chmod +x installer/micromamba
    installer/micromamba create --yes --quiet --root-prefix "$PWD/installer" --prefix "$PWD/environment" \
        --override-channels --channel conda-forge "python=$(cat source/python-version.txt)" pip
    rm -r installer
fi

environment/bin/python -I -m pip install --no-cache-dir --requirement source/requirements.txt

# The library is copied out of the source folder, which students' code may not read.
packages=$(environment/bin/python -I -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
rm -rf "$packages/ml_lab"
cp -R source/ml_lab "$packages/"
environment/bin/python -I -m compileall -q "$packages/ml_lab"
chmod -R a+rX environment
environment/bin/python -I -c 'import ml_lab.grading.gradescope.run'
