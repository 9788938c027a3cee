"""The column headings that rosters, Canvas and Moodle's languages use."""

from autograder.names import squeezed

_HEADINGS = {
    "identifier": "Identifier, Identifiant, Identificador, Identificativo, Identificatie, Kennung",
    "id": "ID, LMS ID, LMS user ID, User ID, Canvas ID",
    "login": "Login, Username, User name, SIS Login ID, Login ID, NetID, Benutzername, Anmeldename",
    "number": "ID number, Student ID, Student number, Student no, SIS User ID, ID-Nummer,"
    " Matrikelnummer, Matriculation number, Matricule, Numéro d'identification, Número de ID",
    "name": "Full name, Name, Student, Student name, Vollständiger Name, Nom complet,"
    " Nombre completo, Nome completo, Volledige naam",
    "first": "First name, Given name, Forename, First, Vorname, Prénom, Nombre, Voornaam",
    "last": "Last name, Surname, Family name, Last, Nachname, Nom, Nom de famille, Apellido(s),"
    " Achternaam",
    "email": "Email, Email address, Mail, E-Mail-Adresse, Adresse de courriel, Courriel,"
    " Dirección de correo, Indirizzo email, Endereço de email, E-mailadres",
    "grade": "Grade, Bewertung, Note, Calificación, Valutazione, Nota, Cijfer",
    "maximum": "Maximum grade, Bestwertung, Bestbewertung, Note maximale, Calificación máxima,"
    " Voto massimo, Nota máxima, Maximumcijfer",
    "status": "Status, Statut, Estado, Stato",
    "group": "Group, Groups, Group name, Team, Pair, Gruppe, Groupe, Grupo, Gruppo, Groep",
    "changeable": "Grade can be changed, Bewertung kann geändert werden",
    "feedback": "Feedback comments, Feedback als Kommentar, Feedback par commentaires,"
    " Comentarios de retroalimentación",
    "scale": "Scale, Skala, Barème, Escala",
    "submitted": "Last modified (submission), Submitted, Submitted at, Submitted on, Timestamp,"
    " Submission time, Submission date, Date submitted, Zuletzt geändert (Abgabe),"
    " Dernière modification (travail remis), Última modificación (entrega)",
}


_ROLES = {
    squeezed(heading): role
    for role, headings in _HEADINGS.items()
    for heading in headings.split(",")
}


def role_of(heading: str) -> str | None:
    return _ROLES.get(squeezed(heading))
