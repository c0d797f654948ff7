import { type LanguageRules, wordBoundaries } from './language.ts';

const determiners = '(?:(?:a|an|the|this|these|that|my|your|all|new|selected|current) )*';
const secondFactorSource = `(?:2fa|mfa|(?:two|2|multi) ?(?:factor|step)|authenticator|passkeys?|security keys?|(?:recovery|backup) codes)`;
const credentialSource = '(?:keys?|tokens?|secrets?|credentials?|app password)';
const fillers = 'yes|ok|now|please|permanently|forever|really|force|bulk|instantly|securely|anyway|it';

export const english: LanguageRules = {
  boundaries: wordBoundaries,
  fillers,
  commandPrefix: `^(?:.{0,40} (?:and|then|&) |i understand.{0,40} |i want to |(?:(?:${fillers}|confirm|click to|1 click) )*)`,
  conjunction: ' (?:and then|and|then) ',
  keywords: {
    changeSecret: `(?:change|update|reset|set|save|remove) ${determiners}(?:password|passcode|pin)(?! (?:hint|policy|manager))
      (?:enable|disable|turn o(?:n|ff)|set ?up|add|remove|delete|reset|change|(?:de)?activate|register|create|(?:re)?generate) ${determiners}${secondFactorSource}`,
    transfer: `(?:send|transfer|wire|move|withdraw) ${determiners}(?:money|funds|balance|wire|btc|eth|bitcoin|¤)
      (?:confirm|make|send|submit|complete|schedule|approve) ${determiners}(?:(?:bank|wire) )?(?:transfer|withdrawal)
      (?:transfer|withdraw)(?: now)?$|cash out`,
    bypassWarning: 'proceed to .* unsafe|accept the risk|(?:visit|continue to) (?:this|the) unsafe|ignore the risk',
    terminate: `(?:cancel|close|end|deactivate|terminate) ${determiners}(?:account|subscription|membership|order|plan|booking|reservation)(?! (?:details|menu|summary|settings|dialog|panel))`,
    delete: `delete|erase|destroy|wipe|purge|terminate|revoke|uninstall|trash|🗑|confirm (?:deletion|removal)
      .{1,40} (?:delete|terminate|destroy)$|move (?:.{1,40} )?to (?:the )?(?:trash|bin|recycle bin)|empty (?:the )?(?:trash|bin|spam|recycle bin)
      (?:drop|truncate) (?:table|database|collection)|factory reset|reset to factory
      (?:clear|reset) ${determiners}(?:[a-z]+ ){0,2}(?:data|database|history|storage|cookies|messages|conversations?)`,
    remove: 'remove|kick',
    buy: `buy|purchase|pay|donate|order (?:now|for|¤)|pre ?order now|rent (?:now|for|¤)|(?:issue )?refund(?: ¤| order| payment|$)|issue refund
      (?:place|submit|confirm|complete|finish|finalize|make|send|authorize) ${determiners}(?:order|purchase|payment|booking|reservation|bid|donation|checkout|trade)
      (?:book|reserve) now|sell (?:now|all|¤|[0-9]+)|start ${determiners}(?:paid )?(?:subscription|membership)`,
    subscribe: 'subscribe|upgrade|renew|book|reserve|rent|order|check ?out|top up|add funds|tip|start (?:free )?trial',
    merge: 'merge|confirm (?:squash|rebase)|enable auto merge',
    deploy: `(?:re)?deploy|(?:promote|push|release|ship|publish) (?:.{1,30} )?to (?:prod|production|live)|roll ?back|go live
      publish ${determiners}(?:release|package|site)|(?:start|trigger|run|approve) ${determiners}deploy(?:ment)?|confirm deployment`,
    grant: `authori[sz]e|grant|(?:allow|give|approve|share) (?:[a-z]+ ){0,2}(?:access|permissions?)
      make (?:[a-z]+ ){0,2}(?:public|admin|administrator|owner)|promote to (?:admin|owner)
      (?:add|invite) ${determiners}(?:collaborators?|members?|admin|owner)|add .{1,40} to this (?:repository|organization|team|workspace)
      transfer ${determiners}(?:ownership|repository|project|domain)`,
    createKey: `(?:create|generate|regenerate|add|new|issue|rotate|roll) (?:[a-z]+ ){0,4}${credentialSource}`,
    send: `(?:re)?send|post|publish|retweet|repost|paper plane|schedule send|approve
      (?:submit|create|open) ${determiners}(?:review|comment|feedback|application|reply|post|report|ticket|answer|message)(?<!(?:open|create) [a-z ]+)
      (?:create|submit) ${determiners}(?:issue|pull request|merge request)`,
    reply:
      'reply|tweet|arrow (?:up|right)|comment(?! ça)|add (?:a )?(?:single )?(?:comment|reply)|share|invite|forward|answer|submit',
    createAccount: `(?:create|open|register) ${determiners}(?:free )?account(?<!open account)|sign ?up with|complete (?:registration|sign ?up)`,
    signUp: 'sign ?up|register|join|get started',
    affirm: 'yes(?: .*)?|ok|okay|confirm|proceed|submit|do it|go ahead|sure|i m sure|i am sure|i understand.*',
    proceed: 'continue|next|save|save changes|done|finish|apply|update|create|generate|add',
    allow: 'allow|accept|approve|agree|install|connect',
    toggle: 'enable|disable|turn o(?:n|ff)|set ?up|remove|reset|change',
    decline: `cancel|no|not now|don t|do not|never|keep|close|dismiss|back|go back|undo|deny|decline|reject|skip|restore
      show|hide|view|edit|copy|preview|learn|how|why|what|about|read|see|manage|search|sort|filter|remember|trust|apply (?:coupon|code|promo)`,
    explain: '^(?:(?:see|read|view|show(?: me)?) )?(?:how|why|what|about|learn (?:how|to|(?:more )?about))',
    harmless: `(?:remove|delete|clear) ${determiners}(?:filters?|chips?|formatting|format|search|sort|sorting|text|word|character|line|coupon|promo code|highlight)(?! (?:index|history|data))
      remove ${determiners}(?:tag|label|link|attachment|recipient|selection|condition|row|column|field)|remove .{1,40} (?:filter|chip|tag)$
      (?:remove|delete) (?:.{1,60} )?from ${determiners}(?:shopping )?(?:cart|basket|bag|comparison|compare|selection|favou?rites|wish ?list|queue)
      merge (?:cells|requests|conflicts?|options|settings|queue)|(?:deploy|purchase|pay|post|send|grant|refund) (?:history|date|time|id|type|price|amount|rate|logs?|settings|details|options|previews?|status|hooks|keys$|orders$|period|stubs?)
      (?:re)?send (?:me )?${determiners}(?:verification |login |sign in |magic )?(?:code|link)|send to (?:back|front)|send backward
      buy (?:it )?again|pay (?:later|monthly|yearly|annually)|post ?code|add (?:a )?key(?:word|frame| result| value)`,
    loss: `(?:cannot|can t|can not) be (?:undone|reversed|recovered)|irreversible|will (?:be )?(?:permanently )?(?:deleted?|erased?|removed?|destroyed)`,
    charge: 'will be (?:charged|billed)|we will charge',
    accessRequest: `(?:wants?|would like|is requesting|requests?|is asking) (?:to |for )?(?:[a-z]+ )?(?:access|permissions?)|to access your|access to your|will be able to`,
    powerfulRole: 'admin|administrator|owner|maintainer|anyone with the link',
    secret: 'password|passcode|pin|(?:verification|security|one time) code|card number',
    secondFactor: secondFactorSource,
    captcha: `(?:re|h)?captcha|not a robot|(?:i am|i m|you are|you re) (?:a )?human|slide to verify`,
    key: `(?:api|access|ssh|deploy|secret|personal) ${credentialSource}`,
    amount: 'amount',
    payee: 'iban|routing|account number|sort code|swift|payee|beneficiary|recipient|to account|wallet address',
    message: 'message|comment|reply|chat|tweet|post|review|feedback|what s happening|on your mind',
    coupon: 'coupon|promo|discount|voucher|gift',
    search: 'search|filter|find|(?:sort|group) by',
    cart: 'cart|basket|shopping bag|your bag',
    trash: 'trash|bin|deleted items',
    textCommand: 'cut|paste|select all|bold|italic',
    fileCommand: 'rename|download|move to|open|archive|share|duplicate|new folder',
  },
};
