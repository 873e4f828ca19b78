"""Sheets and zips of a simulated class, laid out as the platforms write them."""

# ruff: noqa: E501

import csv
import io
import zipfile

from tests.support import EX03

NOTEBOOK = f"{EX03}.ipynb"
MARIE, NAMESAKE, ZOE, ABSENT = (
    f"{name}@example.org" for name in ("marie.dupont", "marie.dupont2", "zoe", "noel")
)
FRENCH = f"""\
Identifiant;Nom complet;Adresse de courriel;Statut;Note;Note maximale;La note peut être modifiée;\
Dernière modification (travail remis);Dernière modification (note);Feedback par commentaires
Participant101;Marie Dupont;{MARIE};Remis;;20,00;Oui;vendredi 15 janvier 2027, 23:41;-;
Participant102;Marie Dupont;{NAMESAKE};Remis;;20,00;Oui;samedi 16 janvier 2027, 00:30;-;"Bien; à revoir"
Participant103;Zoé Le Goff-Müller;{ZOE};Remis;;20,00;Oui;mardi 2 février 2027, 09:05;-;
Participant104;Noël N'Diaye;{ABSENT};Pas de travail remis;;20,00;Oui;-;-;
"""
ENGLISH = f"""\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 101,Marie Dupont,{MARIE},Submitted,,100.00,Yes,"Friday, 15 January 2027, 11:41 PM",-,
Participant 102,Marie Dupont,{NAMESAKE},Submitted,,100.00,Yes,"Saturday, 16 January 2027, 12:30 AM",-,
Participant 103,Zoé Le Goff-Müller,{ZOE},Submitted,,100.00,Yes,"Tuesday, 2 February 2027, 9:05 AM",-,
Participant 104,Noël N'Diaye,{ABSENT},No submission,,100.00,Yes,-,-,
"""
CANVAS = f"""\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),ex03: One EM step (8),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,50.00,(read only)
"Dupont, Marie",101,0021,{MARIE},M2,4.00,,80.00
"Dupont, Marie",102,0022,{NAMESAKE},M2,N/A,,
"Le Goff-Müller, Zoé",103,0023,{ZOE},M2,3.50,EX,70.00
"N'Diaye, Noël",104,0024,{ABSENT},M2,,,
"Student, Test",999,,5f2c0a,M2,,,
"""
ROSTER = f"""\
Nom;Prénom;N° étudiant;Courriel
Dupont;Marie;0021;{MARIE}
Dupont;Marie;0022;{NAMESAKE}
Le Goff-Müller;Zoé;0023;{ZOE}
N'Diaye;Noël;0024;{ABSENT}
"""
NAMES = {101: "Marie Dupont", 102: "Marie Dupont", 103: "Zoé Le Goff-Müller"}
WORK = {101: b"first", 102: b"second", 103: b"third"}


def saved(folder, text, name="sheet.csv", encoding="utf-8-sig"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def zipped(folder, files, name="download.zip"):
    with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return folder / name


def moodle_files(work=WORK, joint="/"):
    return {f"{NAMES[n]}_{n}_assignsubmission_file{joint}{NOTEBOOK}": work[n] for n in work}


def cells(text, separator):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def collected(course, file=NOTEBOOK):
    paths = {student: course.submitted(student, EX03) / file for student in course.submitters(EX03)}
    return {student: path.read_bytes() for student, path in paths.items() if path.exists()}
