"""Make nbgrader's commands and Formgrader's buttons do what `pgmlab` does.

`nbgrader_config.py` calls `install`. `nbgrader_config.json` names the classes of `guard`, which
stop nbgrader if that call never happened.
"""

import sys

from traitlets.config import Config


def install(config: Config) -> None:
    from nbgrader import converters, coursedir, utils
    from nbgrader.apps import api

    from pgmlab.course.folder import default_db_url
    from pgmlab.exchange.buttons import install_exchange
    from pgmlab.hooks import converters as ours
    from pgmlab.record.dates import parse_utc

    # nbgrader's own settings replace only single steps, after it has already looked for each
    # notebook by its exact name, deleted old output and recorded zeros.
    converters.Autograde.start = ours.autograde
    converters.GenerateAssignment.start = ours.generate_assignment
    converters.GenerateFeedback.start = ours.generate_feedback
    api.capture_log = ours.capture_log
    for module in (utils, coursedir, api):
        module.parse_utc = parse_utc
    coursedir.CourseDirectory._db_url_default = default_db_url

    install_exchange(config)
    config.ExportApp.plugin_class = "pgmlab.hooks.export.HonestCsv"
    if "nbgrader.server_extensions.formgrader.handlers" in sys.modules:  # only in a Jupyter server
        from pgmlab.hooks import formgrader

        formgrader.install()
