"""A cluster on one machine: hosts made of namespaces, with real sshd, munge and Slurm."""

from .faults import Faults
from .lab import Lab, LabError, why_unavailable

__all__ = ["Faults", "Lab", "LabError", "why_unavailable"]
