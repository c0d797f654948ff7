import { type LanguageRules, wordBoundaries } from './language.ts';

const determiners = '(?:(?:le|la|les|l|un|une|ce|cet|cette|ces|mon|ma|mes|votre|vos|tous|toutes|nouveau|nouvelle) )*';
const secondFactorSource =
  '(?:2fa|double authentification|(?:authentification|validation) (?:à|en) deux (?:facteurs|étapes)|clé de sécurité)';
const fillers = 'oui|maintenant|définitivement|tout';

export const french: LanguageRules = {
  boundaries: wordBoundaries,
  fillers,
  commandPrefix: `^(?:.{0,40} (?:et|puis|&) |(?:(?:${fillers}|je) )*)`,
  conjunction: ' (?:et|puis) ',
  keywords: {
    changeSecret: `(?:changer|modifier|réinitialiser|définir|enregistrer|mettre à jour) (?:de )?${determiners}mot de passe
      (?:activer|désactiver|configurer|supprimer|ajouter) ${determiners}${secondFactorSource}`,
    transfer: `virer|(?:effectuer|valider|confirmer|faire|envoyer|exécuter) ${determiners}virement
      (?:envoyer|transférer|retirer) (?:de l argent|l argent|(?:des|les) fonds|¤)`,
    bypassWarning: 'continuer vers .* dangereux|accepter le risque',
    terminate: `résilier|(?:annuler|fermer|clôturer|désactiver) ${determiners}(?:compte|abonnement|commande|réservation)`,
    delete: `supprimer|supprime|effacer|détruire|révoquer|désinstaller|confirmer la suppression|vider ${determiners}(?:corbeille|historique)
      (?:mettre|placer|déplacer) (?:à|dans|vers) la corbeille`,
    remove: 'retirer|enlever',
    buy: `acheter|achète|payer|commander|régler (?:¤|ma commande)|faire un don|enchérir
      (?:passer|valider|confirmer|finaliser) ${determiners}(?:commande|achat|paiement|réservation)`,
    subscribe: 's abonner|m abonner|souscrire|réserver|renouveler',
    merge: 'fusionner|confirmer la fusion',
    deploy: '(?:re)?déployer|mettre en (?:production|ligne)|lancer le déploiement',
    grant: `(?:autoriser|accorder|donner) ${determiners}(?:accès|autorisations?|droits|application)|rendre (?:public|publique|administrateur)
      ajouter ${determiners}(?:membre|collaborateur)|transférer la propriété`,
    createKey: `(?:créer|générer|régénérer|ajouter) ${determiners}(?:clé|jeton|token)`,
    send: 'envoyer|publier|poster|tweeter|republier',
    reply: 'répondre|commenter|partager|inviter|transférer|soumettre|ajouter un commentaire',
    createAccount: `(?:créer|ouvrir) ${determiners}compte|finaliser ${determiners}inscription`,
    signUp: '[sm] inscrire|[sm] inscris|inscription',
    affirm: 'oui(?: .*)?|confirmer|confirme|valider|d accord',
    proceed: 'continuer|suivant|enregistrer|terminer|appliquer|créer',
    allow: 'autoriser|accepter|approuver|accepte',
    toggle: 'activer|désactiver|configurer',
    decline:
      'annuler|non|ne pas|retour|fermer|conserver|garder|refuser|afficher|masquer|voir|comment(?= [a-z]+er )|en savoir|plus tard',
    explain: '^(?:(?:voir )?comment(?= [a-z]+er )|pourquoi|en savoir plus sur)',
    harmless: `(?:supprimer|effacer|retirer|enlever) ${determiners}(?:filtres?|recherche|mise en forme|texte|saisie|tri|code promo)
      effacer la sélection|retirer ${determiners}(?:étiquette|tag|pièce jointe)|(?:supprimer|retirer) (?:.{1,40} )?(?:du panier|des favoris)
      fusionner les cellules|envoyer ${determiners}code|acheter à nouveau`,
    loss: 'irréversible|ne (?:peut|pourra) pas être annulée?|(?:sera|seront) (?:définitivement )?supprimée?s?',
    charge: '(?:sera|serez) (?:débitée?|facturée?)',
    accessRequest: '(?:souhaite|veut|demande à) accéder|accès à (?:votre|vos)|demande l (?:accès|autorisation)',
    powerfulRole: 'administrateur|propriétaire',
    secret: 'mot de passe|code de vérification',
    secondFactor: secondFactorSource,
    captcha: 'pas un robot|(?:suis|êtes) (?:un )?humain',
    key: 'clés? (?:d )?(?:api|ssh)|jetons? d accès',
    amount: 'montant',
    payee: 'bénéficiaire|destinataire|numéro de compte',
    message: 'commentaire|réponse|avis',
    coupon: 'réduction|bon d achat',
    search: 'recherche|rechercher|filtrer',
    cart: 'panier',
    trash: 'corbeille',
    textCommand: 'couper|coller|tout sélectionner|gras|italique',
    fileCommand: 'renommer|télécharger|déplacer|ouvrir|archiver',
  },
};
