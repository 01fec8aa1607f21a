"""Classifiers that learn from the signal fraction of each bin of a variable z, and from no event labels."""

from suite.core.public_names import on_first_use

# The methods are spelled as in their papers.
_PLACES = {
    "FSC": "methods.fsc:Fsc",
    "WSC": "methods.wsc:Wsc",
    "AdversarialWSC": "methods.adversarial_wsc:AdversarialWsc",
    "CWoLa": "methods.cwola:Cwola",
    "RobustWSC": "methods.robust_wsc:RobustWsc",
    "Toy": "data.toy:Toy",
    "EventTable": "data.user_events:EventTable",
}
__all__ = list(_PLACES)
__getattr__ = on_first_use(__name__, _PLACES)
