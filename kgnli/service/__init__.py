"""The HTTP service and its inspector. `docs/service.md` describes them."""
