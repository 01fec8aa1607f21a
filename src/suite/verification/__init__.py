"""Semi-supervised verification: are these two images the same person, writer or digit?"""

from suite.core.public_names import on_first_use

# The methods are spelled as in their papers.
_PLACES = {
    "VerVAT": "methods.vervat:VerVat",
    "SEVEN": "methods.seven:Seven",
    "DDML": "methods.ddml:Ddml",
    "PseudoLabel": "methods.pseudo_label:PseudoLabel",
    "AutoencoderSiamese": "methods.ae_siamese:AutoencoderSiamese",
    "Siamese": "methods.siamese:Siamese",
    "ConvEncoder": "encoders:ConvEncoder",
    "Digits": "data.digits:Digits",
    "Usps": "data.usps:Usps",
    "Lfw": "data.lfw:Lfw",
    "LfwView2": "data.lfw:LfwView2",
    "Bhsig": "data.signatures:Bhsig",
    "Sonof": "data.signatures:Sonof",
    "UserImages": "data.user.data_set:UserImages",
}
__all__ = list(_PLACES)
__getattr__ = on_first_use(__name__, _PLACES)
