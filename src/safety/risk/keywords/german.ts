import { type LanguageRules, wordBoundaries } from './language.ts';

const secondFactorSource =
  '(?:2fa|(?:zwei|2) ?faktor[a-z]*(?: authentifizierung)?|bestätigung in zwei schritten|passkey|sicherheitsschlüssel)';
const credentialSource = '[a-z]*(?:schlüssel|token|key)';

export const german: LanguageRules = {
  boundaries: wordBoundaries,
  fillers: 'ja|jetzt|sofort|endgültig|dauerhaft|unwiderruflich|bitte',
  // The verb comes last, so any text may precede it.
  commandPrefix: '',
  conjunction: ' (?:und|dann) ',
  keywords: {
    changeSecret: `(?:passwort|kennwort|pin) (?:wirklich )?(?:ändern|speichern|zurücksetzen|festlegen|aktualisieren)
      ${secondFactorSource} (?:wirklich )?(?:(?:de)?aktivieren|einrichten|entfernen|hinzufügen|ausschalten|löschen)`,
    transfer: `überweisen|[a-z]*überweisung (?:ausführen|senden|absenden|freigeben|bestätigen|beauftragen)|(?:geld|¤) (?:senden|abheben)|auszahlen`,
    bypassWarning: 'weiter zu .* unsicher|risiko akzeptieren',
    terminate: 'kündigen|stornieren|konto (?:schließen|deaktivieren|auflösen)',
    delete: `löschen|vernichten|widerrufen|deinstallieren|in den papierkorb|(?:papierkorb|verlauf|daten) leeren|löschung bestätigen`,
    remove: 'entfernen',
    buy: `kaufen|bezahlen|zahlen(?= ¤|$)(?<!^zahlen)|bestellen|spenden|(?:(?:zahlungs|kosten)pflichtig|verbindlich|jetzt) (?:buchen|abonnieren|abschließen)
      (?:bestellung|kauf|zahlung|buchung|gebot) (?:abschließen|bestätigen|absenden|abschicken|aufgeben|abgeben|ausführen)`,
    subscribe: 'abonnieren|buchen|upgraden|verlängern|aufladen',
    merge: 'zusammenführen|mergen',
    deploy: 'bereitstellen|deployen|ausrollen|live schalten|bereitstellung starten',
    grant: `autorisieren|(?:zugriff|zugang|berechtigung(?:en)?) (?:[a-z]+ ){0,3}(?:erlauben|gewähren|erteilen|zulassen)|öffentlich machen
      zum (?:admin|administrator|inhaber) (?:machen|ernennen)|mitglied hinzufügen|(?:eigentum|inhaberschaft) übertragen`,
    createKey: `${credentialSource} (?:neu )?(?:erstellen|generieren|erzeugen|hinzufügen|anlegen)`,
    send: '(?:ab|ver)?senden|(?:ab|ver)schicken|posten|veröffentlichen|twittern|einreichen',
    reply: 'antworten|kommentieren|teilen|einladen|weiterleiten|kommentar hinzufügen',
    createAccount: '(?:[a-z]*konto|account) (?:erstellen|anlegen|eröffnen)|registrierung abschließen',
    signUp: 'registrieren',
    affirm: 'ja(?: .*)?|bestätigen|fortfahren|ausführen',
    proceed: 'weiter|speichern|fertig|übernehmen|anwenden|erstellen',
    allow: 'zulassen|erlauben|akzeptieren|zustimmen|genehmigen',
    toggle: '(?:de)?aktivieren|einrichten|ausschalten|ändern',
    decline:
      'abbrechen|nein|nicht|zurück|rückgängig|behalten|ablehnen|anzeigen|ansehen|bearbeiten|^schließen|^wie|^mehr|später|einlösen',
    explain: '^(?:wie|warum|mehr (?:über|zum?))',
    harmless: `(?:[a-z]*filter|suche|suchbegriff|eingaben?|auswahl|formatierung|text|sortierung|gutschein) (?:[a-z]+ )?(?:löschen|entfernen)
      (?:tag|anhang|link|zeile) entfernen|(?:aus dem warenkorb|von der merkliste) (?:entfernen|löschen)|zellen zusammenführen
      [a-z]*code (?:erneut )?senden|weiter einkaufen|erneut kaufen`,
    loss: 'nicht (?:mehr )?rückgängig|unwiderruflich|(?:wird|werden) (?:[a-z]+ ){0,4}gelöscht',
    charge: '(?:wird|werden) (?:[a-z¤]+ ){0,5}(?:belastet|abgebucht)',
    accessRequest: 'möchte (?:[a-z]+ ){0,5}zugreifen|zugriff auf (?:ihr|dein)[a-z]*',
    powerfulRole: 'inhaber|eigentümer|besitzer',
    secret: 'passwort|kennwort|bestätigungscode',
    secondFactor: secondFactorSource,
    captcha: 'kein roboter|ein mensch (?:sind|bist)|bin ein mensch',
    key: '(?:api |ssh |zugriffs|zugangs)(?:schlüssel|token)',
    amount: 'betrag',
    payee: 'empfänger|zahlungsempfänger|kontonummer',
    message: 'nachricht|kommentar|antwort|beitrag',
    coupon: 'gutschein(?:code)?|rabattcode',
    search: 'suche|suchen|durchsuchen',
    cart: 'warenkorb|einkaufswagen',
    trash: 'papierkorb',
    textCommand: 'ausschneiden|einfügen|alles (?:auswählen|markieren)|fett|kursiv',
    fileCommand: 'umbenennen|herunterladen|verschieben|öffnen|archivieren',
  },
};
