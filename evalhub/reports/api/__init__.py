"""The reports' endpoints."""

from ninja import Router

from evalhub.reports.api import combinations, items, reports, snapshots, suites

router = Router(tags=["reports"])
router.add_router("", items.router)
router.add_router("", reports.router)
router.add_router("", combinations.router)
router.add_router("", snapshots.router)
router.add_router("", suites.router)
