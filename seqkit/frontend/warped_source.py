"""Features whose frequency axis is warped for each speaker."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from seqkit.frontend.source import FeatureSource
from seqkit.transforms.vtln import WarpModel


@dataclass(frozen=True)
class WarpedSource(FeatureSource):
    """It travels from a data directory into every model trained there, which can then warp new speakers alike."""

    vtln: WarpModel = field(kw_only=True)

    def difference(self, wanted: FeatureSource) -> str | None:
        if wanted.options and warp_model_of(wanted) != self.vtln and not isinstance(wanted, MappedSource):
            needed = "ones that another model warps" if warp_model_of(wanted) else "unwarped ones"
            return f"they are warped for each speaker, but {needed} are needed"
        return super().difference(wanted)

    def store(self) -> dict[str, Any]:
        return super().store() | {"vtln": self.vtln.store()}


@dataclass(frozen=True)
class MappedSource(FeatureSource):
    """Warped by the factors of a --vtln-map, which says nothing of new speakers."""

    def store(self) -> dict[str, Any]:
        return super().store() | {"vtln_map": True}


def warp_model_of(source: FeatureSource | None) -> WarpModel | None:
    return source.vtln if isinstance(source, WarpedSource) else None


def restore_source(info: Mapping[str, Any]) -> FeatureSource:
    """`FeatureSource.restore`, for warped features too."""
    source = FeatureSource.restore(info)
    if info.get("vtln_map"):
        return MappedSource(source.dim, source.options)
    if "vtln" not in info:
        return source
    return WarpedSource(source.dim, source.options, vtln=WarpModel.restore(info["vtln"]))
