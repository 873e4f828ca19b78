"""A simulated learning platform on loopback.

Its logins, launches, tokens and services are those of lti1p3platform, which is not our code. This
file gives that package a store and routes, and ways to fail.
"""

import contextlib
import functools
import threading
from html import escape
from urllib.parse import urlencode

from flask import Flask, jsonify, request
from jwcrypto.jwk import JWK
from lti1p3platform import service_connector as services
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.membership import Context
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.response import generate_next_link
from lti1p3platform.score import UpdateScoreStatus
from werkzeug.serving import make_server

MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
LEARNER, TEACHER = [f"{MEMBERSHIP}#Learner"], [f"{MEMBERSHIP}#Instructor"]
ASSISTANT = [*TEACHER, f"{MEMBERSHIP}/Instructor#TeachingAssistant"]  # as Canvas sends it
CLIENT, DEPLOYMENT, COURSE = "client-7", "deployment-3", "course-42"
PAGE = 2  # items in each page of a list


@functools.cache
def key_pair(owner):
    key = JWK.generate(kty="RSA", size=2048)
    return key.export_to_pem(True, None).decode(), key.export_to_pem().decode()


def page_of(items, page):
    return {"content": items[(page - 1) * PAGE : page * PAGE], "has_next": len(items) > page * PAGE}


def posting(url, fields):
    inputs = "".join(f'<input type=hidden name={k} value="{escape(v)}">' for k, v in fields.items())
    send = "<script>document.forms[0].submit()</script>"
    return f'<form method=post action="{url}">{inputs}</form>{send}'


class Asked(Request):
    def build_metadata(self, asked):
        query = {k: int(v) if k in ("page", "limit") else v for k, v in asked.args.items()}
        return {"method": asked.method, "get_data": query, "form_data": asked.form} | {
            "headers": asked.headers,
            "json": asked.get_json(force=True, silent=True),
        }


class Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return launch_data


class Gradebook(services.AssignmentsGradesService):
    def find_lineitems(self, page=1):
        return page_of(self.platform_config.columns, page)

    def create_lineitem(self, creation_data):
        return self.platform_config.add_column(**creation_data)

    def update_score(self, line_item_id, score):
        platform = self.platform_config
        if score["userId"] not in platform.members:
            return UpdateScoreStatus.NOTAPPLIED
        platform.received.append(score)
        platform.scores[line_item_id][score["userId"]] = score.get("scoreGiven")
        return UpdateScoreStatus.SUCCESS

    def get_results(self, line_item_id, page=1):
        scores = self.platform_config.scores[line_item_id].items()
        return page_of([{"userId": sub, "resultScore": score} for sub, score in scores], page)

    find_lineitem = update_lineitem = delete_lineitem = None


class Members(services.NamesRoleProvisioningService):
    def get_member_data_page(self, limit, page=1):
        return page_of(list(self.platform_config.members.values()), page)

    def get_context_by_id(self):
        return Context(COURSE, "PGM", "Graphical models")


class Platform(LTI1P3PlatformConfAbstract):
    def init_platform_config(self):
        self.members, self.columns, self.scores, self.received = {}, [], [], []
        self.links = {}  # by hint: the custom parameters, and the column's address
        self.interfere = lambda: None  # may answer in the platform's place
        self.tokens_given = 0

    def get_registration_by_params(self):
        return self._registration

    def install(self, tool):
        """What the administrator does. Returns what they give back."""
        self.tool, (private, public) = tool, key_pair("platform")
        self._registration = (
            Registration()
            .set_iss(self.url)
            .set_client_id(CLIENT)
            .set_deployment_id(DEPLOYMENT)
            .set_oidc_login_url(f"{tool}/lti/login")
            .set_launch_url(f"{tool}/lti/launch")
            .set_deeplink_launch_url(f"{tool}/lti/pick")
            .set_tool_key_set_url(f"{tool}/lti/keys")
            .set_platform_private_key(private)
            .set_platform_public_key(public)
        )
        urls = {f"{name}_url": f"{self.url}/{name}" for name in ("auth", "token", "keyset")}
        ids = {"client_id": CLIENT, "deployment_id": DEPLOYMENT, "course": COURSE}
        return {"issuer": self.url, "claim": "email"} | ids | urls

    def enrol(self, sub, email, roles=LEARNER, **more):
        self.members[sub] = {"user_id": sub, "email": email, "name": sub.title(), "roles": roles}
        self.members[sub] |= more

    def add_column(self, **column):
        self.columns.append(column | {"id": f"{self.url}/columns/{len(self.scores)}"})
        self.scores.append({})
        return self.columns[-1]

    def login_url(self, sub, hint="home"):
        login = Login(None, self)
        login.set_lti_message_hint(hint)
        if hint == "pick":
            login.set_launch_url(f"{self.tool}/lti/pick")
        return login.initiate_login(sub)

    def launch(self, asked):
        """The fields that the browser is to post to the tool."""
        member, hint = self.members[asked.args["login_hint"]], asked.args["lti_message_hint"]
        custom, column = self.links.get(hint, ({}, None))
        launch = Launch(Asked(asked), self)
        roles = member.get("launch_roles", member["roles"])
        launch.set_user_data(member["user_id"], roles, member["name"], member["email"])
        launch.set_launch_context_claim(COURSE, context_title="Graphical models")
        launch.set_custom_parameters_claim(custom)
        launch.set_ags(f"{self.url}/columns", column).set_nrps(f"{self.url}/members?limit={PAGE}")
        if hint == "pick":
            launch.set_dl(f"{self.url}/picked", extra_data="opaque")
        else:
            launch.set_resource_link_claim(hint)
        return launch.lti_launch()

    def accept(self, form):
        (item,) = self.validate_deeplinking_resp(form)
        column = self.add_column(**item["lineItem"], resourceLinkId=item["title"])
        self.links[item["title"]] = item["custom"], column["id"]
        return item

    def app(self):
        app = Flask(__name__)
        app.before_request(lambda: self.interfere())

        def served(service, handler, **arguments):
            reply = service.handle_resp(getattr(service, handler), **arguments)
            result = reply.result or {}
            response = jsonify(result.get("content", result))
            if result.get("next"):
                query = urlencode(service.request.get_data)
                response.headers["Link"] = generate_next_link(f"{request.base_url}?{query}")
            return response, reply.code

        def gradebook(handler, **arguments):
            return served(Gradebook(Asked(request), self, self.url), handler, **arguments)

        @app.get("/course/<sub>/<hint>")
        def course_page(sub, hint):
            source = escape(self.login_url(sub, hint))
            return (
                f'<h1>Simulated platform</h1><iframe width=900 height=500 src="{source}"></iframe>'
            )

        @app.get("/auth")
        def auth():
            fields = self.launch(request)
            return posting(fields.pop("launch_url"), fields)

        @app.get("/keyset")
        def keyset():
            return self.get_jwks()

        @app.post("/token")
        def token():
            self.tokens_given += 1
            return self.get_access_token(request.form)

        @app.post("/picked")
        def picked():
            return f"Added {self.accept(request.form)['title']}"

        @app.get("/members")
        def members():
            return served(Members(Asked(request), self, request.base_url), "handle_get_members")

        @app.route("/columns", methods=["GET", "POST"])
        def columns():
            is_new = request.method == "POST"
            return gradebook("handle_create_lineitem" if is_new else "handle_get_lineitems")

        @app.post("/columns/<int:number>/scores")
        def scores(number):
            return gradebook("handle_update_score", line_item_id=number)

        @app.get("/columns/<int:number>/results")
        def results(number):
            return gradebook("handle_get_results", line_item_id=number)

        return app


@contextlib.contextmanager
def running_platform(host="127.0.0.1"):
    platform = Platform()
    server = make_server("127.0.0.1", 0, platform.app(), threaded=True)
    platform.url = f"http://{host}:{server.port}"
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield platform
    finally:
        server.shutdown()
        thread.join()
        server.server_close()
