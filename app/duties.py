"""Everything that a worker does."""

from app.operations.worker import Duties
from app.privacy.trash import purge_expired
from app.readers import language_model
from app.releases.gradebooks import expire_gradebooks
from app.uploads import preparing
from app.uploads.expiry import expire_unsaved

DUTIES = Duties(
    jobs=preparing.JOBS | language_model.JOBS,
    chunks=preparing.CHUNKS,
    restart=[preparing.resume_preparing, language_model.resume],
    upkeep=[expire_unsaved, expire_gradebooks, purge_expired],
)
