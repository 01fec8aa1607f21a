import pytest
import torch

from suite.core import hardware
from suite.core.errors import SuiteError


def test_running_jobs_take_different_gpus_and_a_freed_one_is_reused(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with hardware.free_slot(tmp_path) as first:
        with hardware.free_slot(tmp_path) as second, hardware.free_slot(tmp_path) as third:
            pass
        with hardware.free_slot(tmp_path) as later:
            pass
    assert [hardware.choose_device("auto", 1, slot).index for slot in (first, second, third, later)] == [0, 1, 0, 1]
    assert hardware.choose_device("cuda", [1]).index == 1


def test_without_a_card_auto_is_the_cpu_and_cuda_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert hardware.choose_device("auto", 1).type == "cpu"
    with pytest.raises(SuiteError, match="sees 0 GPUs"):
        hardware.choose_device("cuda", 1)


@pytest.mark.parametrize(("flags", "expected"), [({"avx512_bf16": True}, "bf16-mixed"), ({"avx2": True}, "32-true")])
def test_bfloat16_is_used_only_where_the_processor_has_it(monkeypatch, flags, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags)
    assert hardware.choose_precision("auto", torch.device("cpu")) == expected
