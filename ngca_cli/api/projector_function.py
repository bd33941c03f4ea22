"""`ngca_cli.projector_ci`"""

from ngca_cli.analyses import projector as analysis
from ngca_cli.api.binding import public
from ngca_cli.options.projector_options import ProjectorOptions

projector_ci = public(ProjectorOptions, analysis.projector_ci)
