"""The columns that are understood, in English and French. The likeliest heading comes first."""

from pgmlab.words import words


def heading_key(heading: str) -> str:
    return "".join(words(heading))


HEADINGS = {
    meaning: [heading_key(heading) for heading in headings.split("|")]
    for meaning, headings in {
        "account": "username|nom d'utilisateur|SIS Login ID|login ID|login|account|compte",
        "id": "id|student id|identifier|identifiant|user id|identifiant étudiant",
        "number": "ID number|numéro d'identification|SIS User ID|student number|student no"
        "|numéro étudiant|numéro d'étudiant|n° étudiant|no étudiant|num étudiant|code étudiant"
        "|matricule",
        "email": "email address|adresse de courriel|email|courriel|mail|adresse email|adresse mail"
        "|mél|adresse mél|adresse électronique|adresse courriel|student email",
        "first_name": "first name|prénom|prénoms|given name|forename",
        "last_name": "last name|nom de famille|surname|family name|nom d'usage|nom",
        "full_name": "full name|nom complet|student|student name|name|étudiant|nom prénom"
        "|prénom nom|nom et prénom",
        "canvas_id": "canvas user id",
        "section": "section",
        "group": "group|group name|groups|team|team name|groupe|nom du groupe|groupes|équipe"
        "|binôme|trinôme",
        "canvas_group": "canvas group id",
        "group_id": "group id",
        "status": "status|statut|état",
        "due": "due date|date limite|date de remise|date d'échéance|à remettre jusqu'au"
        "|à rendre jusqu'au",
        "graded": "last modified (grade)|dernière modification (note)",
        "grade": "grade|note",
        "maximum": "maximum grade|note maximale|note maximum",
        "scale": "scale|barème",
        "can_change": "grade can be changed|la note peut être modifiée",
        "submitted": "last modified (submission)|dernière modification (travail remis)",
    }.items()
}
KNOWN = {key for keys in HEADINGS.values() for key in keys}
