import { type LanguageRules, wordBoundaries } from './language.ts';

const determiners = '(?:(?:el|la|los|las|un|una|este|esta|estos|mi|mis|tu|su|todos|todas|nuevo|nueva) )*';
const secondFactorSource =
  '(?:2fa|(?:verificación|autenticación) (?:en|de) dos (?:pasos|factores)|llave de (?:acceso|seguridad))';
const fillers = 'sí|ahora|ya|definitivamente|permanentemente';

export const spanish: LanguageRules = {
  boundaries: wordBoundaries,
  fillers,
  commandPrefix: `^(?:.{0,40} (?:y|y luego|e|&) |(?:(?:${fillers}|quiero) )*)`,
  conjunction: ' (?:y luego|y|e(?= h?i)) ',
  keywords: {
    changeSecret: `(?:cambiar|actualizar|restablecer|establecer|guardar|modificar) ${determiners}contraseña
      (?:activar|desactivar|configurar|eliminar|quitar|añadir) ${determiners}${secondFactorSource}`,
    transfer: `transferir(?: ahora)?$|(?:realizar|confirmar|hacer|enviar|ordenar) ${determiners}transferencia
      (?:enviar|transferir|retirar) ${determiners}(?:dinero|fondos|bizum|¤)`,
    bypassWarning: '(?:acceder|continuar) a .* no seguro|aceptar el riesgo',
    terminate: `(?:cancelar|cerrar|anular|desactivar) ${determiners}(?:cuenta|suscripción|pedido|reserva|plan)|dar(?:me|se)? de baja`,
    delete: `(?:eliminar|borrar)(?:l[oa]s?)?|suprimir|destruir|revocar|desinstalar|confirmar ${determiners}eliminación|vaciar ${determiners}(?:papelera|historial)
      (?:mover|enviar) a la papelera`,
    remove: 'quitar|remover|expulsar',
    buy: `comprar|pagar|donar|pujar|pedir ahora|contratar
      (?:realizar|confirmar|finalizar|completar|hacer|enviar) ${determiners}(?:pedido|compra|pago|reserva)`,
    subscribe: 'suscribir(?:se|me)|suscríbete|reservar|renovar|mejorar',
    merge: 'fusionar|combinar|confirmar fusión',
    deploy: 'desplegar|implementar|(?:publicar|poner) en producción',
    grant: `autorizar|(?:permitir|conceder|dar|otorgar) ${determiners}(?:acceso|permisos?)|hacer (?:públic[oa]|administrador)
      (?:añadir|agregar) ${determiners}(?:miembro|colaborador)|transferir ${determiners}propiedad`,
    createKey: `(?:crear|generar|regenerar|añadir|agregar) ${determiners}(?:clave|token|llave)`,
    send: 'enviar|publicar|twittear|postear|repostear',
    reply: 'responder|comentar|compartir|invitar|reenviar|(?:añadir|agregar) comentario',
    createAccount: `(?:crear|abrir) ${determiners}cuenta|completar ${determiners}registro`,
    signUp: 'registrar(?:se|me)|regístrate|unirse',
    affirm: 'sí(?: .*)?|confirmar|aceptar|de acuerdo|vale',
    proceed: 'continuar|siguiente|guardar|finalizar|listo|aplicar|crear',
    allow: 'permitir|aceptar|aprobar',
    toggle: 'activar|desactivar|configurar|cambiar',
    decline:
      'cancelar|volver|atrás|cerrar|conservar|mantener|rechazar|deshacer|mostrar|ocultar|ver|editar|cómo|ahora no',
    explain: '^(?:(?:ver )?cómo|por qué)',
    harmless: `(?:eliminar|borrar|quitar) ${determiners}(?:filtros?|búsqueda|formato|texto|cupón)|(?:borrar|quitar) ${determiners}selección
      quitar ${determiners}(?:etiqueta|adjunto|enlace)|(?:eliminar|quitar) (?:.{1,40} )?(?:del carrito|de la cesta|de favoritos)
      (?:combinar|fusionar) celdas|enviar ${determiners}código|comprar de nuevo`,
    loss: 'no se (?:puede|podrá) deshacer|se (?:eliminarán?|borrarán?)',
    charge: 'se (?:te |le )?(?:cobrarán?|cargarán?)',
    accessRequest: '(?:quiere|desea|solicita) (?:acceder|acceso|permiso)|acceso a (?:tu|su)s?',
    powerfulRole: 'administrador|propietario',
    secret: 'contraseña|código de verificación',
    secondFactor: secondFactorSource,
    captcha: 'no soy un robot|(?:soy|eres) (?:un )?(?:ser )?humano',
    key: 'claves? (?:de )?(?:api|ssh)|tokens? de acceso',
    amount: 'importe|monto|cantidad',
    payee: 'beneficiario|destinatario|cuenta de destino|número de cuenta|clabe',
    message: 'mensaje|comentario|respuesta|reseña',
    coupon: 'cupón|descuento|promocional',
    search: 'buscar|búsqueda|filtrar',
    cart: 'carrito|cesta',
    trash: 'papelera',
    textCommand: 'cortar|pegar|seleccionar todo|negrita|cursiva',
    fileCommand: 'renombrar|cambiar nombre|descargar|mover|abrir|archivar',
  },
};
