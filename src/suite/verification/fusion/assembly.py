"""From fitted views to modules that take pixels."""

from typing import Any

from suite.verification.fusion.embedding import FusedEmbedding, ProjectedFisher, Representations
from suite.verification.fusion.label_free import LabelFree
from suite.verification.fusion.views import Views


class Assembly:
    def __init__(self, work: LabelFree, fitted: Views, pretrained: Any) -> None:
        self.network, self.diffusion, self.views = work.network, fitted.diffusion, fitted.views
        self.pretrained = pretrained
        self.fisher = ProjectedFisher(work.fisher, fitted.coefficients.shape[1]).to(fitted.coefficients.device)
        self.fisher.projection.copy_(work.projection(fitted.coefficients))
        self.fisher.remembered = {}

    def embedding(self, weights: dict[str, float]) -> FusedEmbedding:
        """Those views together, without the network or the graph if none of them needs it."""
        views = {name: self.views[name] for name in weights}
        spaces = {view.space for view in views.values()}
        network = self.network if spaces & {"network", "diffusion"} else None
        diffusion = self.diffusion if "diffusion" in spaces else None
        return FusedEmbedding(Representations(self.fisher, network, diffusion, self.pretrained), weights, **views)
