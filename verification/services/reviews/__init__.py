"""Reviews. Whatever shows verdicts, marks or comments to a user reads them through a `Desk`."""

from verification.services.reviews.stages import open_review as open_review
