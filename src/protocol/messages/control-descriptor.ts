/** A category of field whose value an agent may neither read nor type. */
export type SecretKind = 'password' | 'one-time-code' | 'card';

export interface FieldDescriptor {
  name: string;
  /** The `type` of an input, `select`, or `multiline` for a textarea or a rich-text editor. */
  type: string;
  autocomplete: string;
  secret?: SecretKind;
  /** Empty for a secret field. */
  value: string;
  /** True if the value is not blank. Also set for a secret field. */
  filled: boolean;
}

/** The dialog that contains a control or, without one, its section. */
export interface ContextDescriptor {
  isDialog: boolean;
  title: string;
  /** The beginning of the text, one block per line, excluding controls. */
  text: string;
}

/**
 * The attributes of the control that an input will activate, as read by the page script. They alone determine the
 * confirmation level.
 */
export interface ControlDescriptor {
  role: string;
  name: string;
  /** The URL of the frame that contains the element. */
  url: string;
  secret?: SecretKind;
  /** The fields of the form, dialog or composer that the control belongs to. */
  fields: FieldDescriptor[];
  /** The visible text or the tooltip, if it differs from `name`. */
  aliases?: string[];
  /** The link's destination. Undefined for a link that only runs script. */
  href?: string;
  /** The request URL, if the control submits a form or a framework sends a request for it. */
  action?: string;
  /** The HTTP method in lower case, including an override by a `_method` field or a `data-method` attribute. */
  method?: string;
  /** True if the control opens a menu or a panel. */
  expands?: boolean;
  /** The tokens of the classes, ids and labels of the element and its nearest ancestors. */
  markup?: string;
  /** The names of the other items in its menu or toolbar. */
  neighbours?: string[];
  context?: ContextDescriptor;
  /** Set only for a field: `field` describes the field, and `submitter` the button that Enter activates. */
  field?: FieldDescriptor;
  submitter?: ControlDescriptor;
}
