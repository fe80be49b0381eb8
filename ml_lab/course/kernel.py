"""Finding the Jupyter kernel that a notebook asks for. Code runs in the grader's own Python, so it must be that one."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template

from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpec, KernelSpecManager, NoSuchKernel

from ml_lab._support.errors import UserError, cause_of
from ml_lab.course.settings import Settings

# Jupyter replaces these commands with the Python that it runs in itself.
_OWN_PYTHON = {"python", f"python{sys.version_info.major}", f"python{sys.version_info.major}.{sys.version_info.minor}"}
# The arguments in the kernelspecs that ipykernel installs.
_USUAL_ARGUMENTS = {"-Xfrozen_modules=off", "-m", "ipykernel", "ipykernel_launcher", "-f", "{connection_file}"}
_ON_THIS_MACHINE = "local-provisioner"  # other provisioners start a kernel on a cluster, or in a container
_USE_THIS_PYTHON = f'set c.Execute.kernel_name = "{NATIVE_KERNEL_NAME}" in nbgrader_config.py'


@dataclass(frozen=True)
class Kernel:
    environment: tuple[tuple[str, str], ...] = ()  # the variables that it sets
    warning: str = ""


def find_kernel(name: str, settings: Settings) -> Kernel:
    """Look up a kernel by name. Raise `UserError` if it starts anything but this Python environment."""
    try:
        spec = KernelSpecManager(parent=settings.execute).get_kernel_spec(name)
        environment = tuple(sorted((key, Template(text).safe_substitute(os.environ)) for key, text in spec.env.items()))
        program = _program(spec)
        provisioner = spec.metadata.get("kernel_provisioner", {}).get("provisioner_name", _ON_THIS_MACHINE)
    except NoSuchKernel:
        return _absent(f"The notebook's kernel, {name!r}, is not installed here")
    except Exception as error:  # a kernel.json can be wrong in many ways
        raise UserError(f"The kernel.json of the kernel {name!r} is damaged: {cause_of(error)}. Correct it.") from None
    if provisioner != _ON_THIS_MACHINE:
        raise UserError(_refusal(name, provisioner))
    if program is None:
        return _absent(f"The notebook's kernel, {name!r}, starts {spec.argv[0]}, which does not exist")
    if _environment_of(program) != _environment_of(sys.executable):
        raise UserError(_refusal(name, program))
    if unusual := [argument for argument in spec.argv[1:] if argument not in _USUAL_ARGUMENTS]:
        arguments = " ".join(unusual)
        return Kernel(environment, f"The kernel {name!r} has arguments that are not honoured: {arguments}")
    return Kernel(environment)


def _program(spec: KernelSpec) -> str | None:
    """Return the path of the program that the kernel starts, if it exists."""
    command = spec.argv[0].replace("{prefix}", sys.prefix).replace("{resource_dir}", spec.resource_dir)
    return sys.executable if command in _OWN_PYTHON else shutil.which(Path(command).expanduser())


def _environment_of(python: str) -> Path:
    """Identify a Python's environment. Virtual environments link to one program, so they go by their folders."""
    folder = Path(python).parent.parent
    is_virtual = (folder / "pyvenv.cfg").is_file() and Path(python).name.lower().startswith("python")
    return (folder if is_virtual else Path(python)).resolve()


def _absent(cause: str) -> Kernel:
    return Kernel(
        warning=f"{cause}, so {sys.executable} was used. Check that it has the course's packages. "
        f"To choose it for good, {_USE_THIS_PYTHON}."
    )


def _refusal(name: str, program: str) -> str:
    advice = "Install ML Lab in that environment and run ml-lab from there"
    if not Path(program).name.lower().startswith("python"):  # such as `conda run`, or a script
        advice = f"Install ML Lab in the environment that it leads to, run ml-lab from there, and {_USE_THIS_PYTHON}"
    elif name != NATIVE_KERNEL_NAME:
        advice += f", or, if this Python has the course's packages, {_USE_THIS_PYTHON}"
    return f"The course's kernel, {name!r}, starts {program}, but ml-lab runs code in {sys.executable}. {advice}."
