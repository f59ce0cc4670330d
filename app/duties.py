"""Everything that a worker does."""

from app.lti import exchange
from app.lti.launches import expire_launches
from app.operations.worker import Duties
from app.privacy.trash import purge_expired
from app.readers import entailment, language_model
from app.releases.gradebooks import expire_gradebooks
from app.uploads import preparing
from app.uploads.expiry import expire_unsaved

DUTIES = Duties(
    jobs=preparing.JOBS | language_model.JOBS | entailment.JOBS | exchange.JOBS,
    chunks=[*preparing.CHUNKS, *entailment.CHUNKS],
    restart=[preparing.resume_preparing, language_model.resume, entailment.resume, exchange.resume],
    upkeep=[expire_unsaved, expire_gradebooks, expire_launches, purge_expired],
)
