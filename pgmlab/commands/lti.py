"""The command that registers the site with a learning platform."""

from typing import Annotated, Any

import typer

from pgmlab.commands.shared import current_course, say
from pgmlab.errors import UserError

app = typer.Typer()
TO_ENTER = """\
The platform's administrator adds an LTI 1.3 tool with these values:

  Tool URL, and redirection URI  {address}{tool.LAUNCH}
  Initiate login URL             {address}{tool.LOGIN}
  Public keyset URL              {address}{tool.KEYS}
  Content selection URL          {address}{tool.PICK}
  Services                       deep linking, grades and their columns, names and roles
  Privacy                        share each user's name and e-mail address
  Launch container               a new window

Canvas reads them all from {address}{tool.CANVAS_SETTINGS}, while the site runs.
"""
TO_GIVE_BACK = """\
No platform is registered yet. With what the administrator gives back, run one of these:

  pgmlab lti --moodle URL --client-id ID --deployment-id ID --course ID --claim sourcedid
  pgmlab lti --canvas --client-id ID --deployment-id ID --claim sourcedid

`pgmlab lti --help` has the other claims, and the options for any other platform."""
NO_COURSE = (
    "No one gets in until you name the course. Open the tool from it: the page that refuses you "
    "shows its id. Then run: pgmlab lti --course ID"
)


def _option(metavar: str, help_: str) -> Any:
    return typer.Option(metavar=metavar, help=help_, show_default=False)


@app.command()
def lti(
    moodle: Annotated[
        str | None, _option("URL", "Moodle's Platform ID. It stands for the issuer and its URLs.")
    ] = None,
    canvas: Annotated[
        bool,
        typer.Option("--canvas", help="The issuer and URLs of Canvas, as Instructure hosts it."),
    ] = False,
    client_id: Annotated[str | None, _option("ID", "The platform's id for the site.")] = None,
    deployment_id: Annotated[str | None, _option("ID", "The one deployment to let in.")] = None,
    course: Annotated[str | None, _option("ID", "The one course (context) to let in.")] = None,
    claim: Annotated[
        str | None,
        _option(
            "NAME",
            "What is trusted to match the class list: sourcedid, email, username, sub or "
            "custom:NAME. Choose one that students cannot change.",
        ),
    ] = None,
    issuer: Annotated[str | None, _option("URL", "The platform's id.")] = None,
    auth_url: Annotated[str | None, _option("URL", "For authentication requests.")] = None,
    token_url: Annotated[str | None, _option("URL", "For access tokens.")] = None,
    keyset_url: Annotated[str | None, _option("URL", "The platform's public keys.")] = None,
    class_list: Annotated[
        bool, typer.Option("--class-list", help="Fetch the class list from the platform.")
    ] = False,
    remove: Annotated[
        bool, typer.Option("--remove", help="Take no more launches, and send no more marks.")
    ] = False,
) -> None:
    """Register the site with Moodle, Canvas or another LTI 1.3 platform.

    Alone, it prints what the administrator must enter, and what is registered. The options take
    what they give back.
    """
    from dataclasses import asdict

    from pgmlab.course.site_settings import site_settings
    from pgmlab.record.gradebook import open_gradebook
    from pgmlab.record.lti_registration import register, registration_of
    from pgmlab.record.publications import last_address
    from pgmlab.transports.lti import tool
    from pgmlab.workflow import lti_people, lti_setup

    typed = {"issuer": issuer, "auth_url": auth_url, "token_url": token_url, "claim": claim}
    typed |= {"keyset_url": keyset_url, "client_id": client_id, "deployment_id": deployment_id}
    given = lti_setup.moodle_at(moodle) if moodle else lti_setup.CANVAS if canvas else {}
    given = given | {key: value for key, value in (typed | {"course": course}).items() if value}
    if (moodle and canvas) or (remove and (given or class_list)):
        raise UserError("Give --moodle or --canvas, not both; and give --remove alone.")
    folder = current_course()
    settings = site_settings(folder.root)
    with open_gradebook(folder) as gradebook:
        if remove:
            register(gradebook, None)
            say("No platform is registered now. The marks that it was sent stay there.")
            return
        tool.make_key(folder.root)
        address = settings.url or last_address(gradebook) or settings.local_address(settings.port)
        if given:
            lti_setup.update_registration(gradebook, given)
        elif not class_list:
            say(TO_ENTER.format(address=address, tool=tool))
        if class_list:
            platform = lti_people.platform_of(folder, gradebook)
            done = lti_people.fetch_class_list(gradebook, platform, may_add=True)
            say(f"The class list is read: {done.matched} matched, {done.added} added.")
        elif registration := registration_of(gradebook):
            say("Registered:")
            for key, value in asdict(registration).items():
                say(f"  {lti_setup.option_for(key):16} {value or '(not set)'}")
            if not registration.course:
                say(NO_COURSE)
        else:
            say(TO_GIVE_BACK)
        if waiting := [user.name or user.sub for user, _ in lti_people.waiting(gradebook)]:
            say(f"Waiting to be matched at {address}/staff/platform: {', '.join(waiting)}")
    if not settings.is_https:
        say("A real platform needs the site behind HTTPS first: set `url` in course.toml's [site].")
