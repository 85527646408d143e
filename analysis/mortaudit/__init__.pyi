from . import inference as inference
from .audit.coverage import Coverage as Coverage
from .audit.quality.audit import Quality as Quality, quality as quality
from .claims.audit import Audit as Audit, claim as claim
from .claims.reestimate import Reestimate as Reestimate
from .codes.sets import CodeSet as CodeSet
from .core.errors import InputError as InputError, MortauditError as MortauditError
from .core.finding import Finding as Finding
from .core.result import Result as Result
from .core.years import Years as Years
from .counts.deaths import Deaths as Deaths, deaths as deaths
from .inference.base_rate import (
    Proportion as Proportion,
    predictive_value as predictive_value,
    true_prevalence as true_prevalence,
)
from .inference.extrapolation import Extrapolation as Extrapolation, extrapolate as extrapolate
from .inference.intervals import Interval as Interval
from .inference.pooling import Pool as Pool, pool as pool
from .inference.sampling import (
    Diagnostics as Diagnostics,
    FitRefusedError as FitRefusedError,
    Settings as Settings,
)
from .medical_error.reanalysis import Reanalysis as Reanalysis, reanalyse as reanalyse
from .publish.brief import brief as brief
from .publish.diff import Diff as Diff, diff as diff
from .publish.report import Site as Site, report as report
from .publish.update import update as update
from .sources.choose import (
    Columns as Columns,
    Country as Country,
    Files as Files,
    LayoutFile as LayoutFile,
    Source as Source,
    Table as Table,
    read as read,
)
from .sources.dataset import Dataset as Dataset
from .sources.fetch import fetch as fetch
from .sources.ingest import Update as Update, ingest as ingest
from .sources.inspection import Inspection as Inspection, inspect as inspect
from .sources.own.propose.draft import OpenQuestions as OpenQuestions
from .sources.releases import Releases as Releases, releases as releases
from .suicide.assumptions import (
    Assumptions as Assumptions,
    SourceError as SourceError,
    default_assumptions as default_assumptions,
)
from .suicide.coverage import MethodCoverage as MethodCoverage, coverage as coverage
from .suicide.methods import Methods as Methods, methods as methods
from .suicide.usability import Thresholds as Thresholds
from .suicide.validation import Validation as Validation, validate as validate

__version__: str
