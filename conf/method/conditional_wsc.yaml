# @package _global_
# A name for `method=adversarial_wsc method.adversary=conditional`, so that a sweep can list it beside other methods.
defaults:
  - adversarial_wsc
  - _self_

method:
  adversary: conditional
