import { printable } from '../text.js';

/** HTML that this program wrote. Anything else that goes into a page is text. */
export interface Markup {
  readonly html: string;
}

export type Content = Markup | string | number | false | readonly Content[];

/** A template whose values are escaped, unless they are markup already. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return { html: String.raw({ raw: parts }, ...values.map(render)) };
}

function render(content: Content): string {
  if (content === false) return '';
  if (typeof content === 'object') return 'html' in content ? content.html : content.map(render).join('');
  return printable(String(content)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}
