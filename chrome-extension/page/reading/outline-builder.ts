import type { OutlineElement, OutlineNode } from '../../../src/protocol/messages/outline.ts';
import { collapseWhitespace } from '../dom/flat-tree.ts';

function isLabelText(node: OutlineNode | undefined, name: string | undefined): boolean {
  return (
    typeof node === 'string' &&
    !!name &&
    node.length < name.length + 4 &&
    name.includes(node.replace(/[\s:*]+$/, '') || node)
  );
}

/** Builds the child nodes of a container. Text and links are merged into lines, and other nodes are blocks. */
export class OutlineBuilder {
  private readonly nodes: OutlineNode[] = [];
  private inlineNodes: OutlineNode[] = [];
  private text = '';
  /** The name of the last added field, used to omit a following label with the same text. */
  private lastFieldName?: string;

  addText(text: string): void {
    this.text += text;
  }

  /** Adds `text` and preserves its line breaks. */
  addPreformatted(text: string): void {
    text.split('\n').forEach((line, index) => {
      if (index) this.breakLine();
      this.text += line;
    });
  }

  addInline(item: OutlineElement): void {
    if (this.text) this.inlineNodes.push(this.text.replace(/\s+/g, ' '));
    this.text = '';
    this.inlineNodes.push(item);
  }

  addBlock(item: OutlineElement): void {
    this.breakLine();
    this.nodes.push(item);
    this.lastFieldName = undefined;
  }

  addField(item: OutlineElement): void {
    this.breakLine();
    const previousNode = this.nodes.at(-1);
    const hasPrecedingLabel =
      isLabelText(previousNode, item.name) && (previousNode as string).length >= (item.name?.length ?? 0) - 2;
    if (hasPrecedingLabel) this.nodes.pop();
    this.nodes.push(item);
    this.lastFieldName = hasPrecedingLabel ? undefined : item.name;
  }

  breakLine(): void {
    if (!this.text && !this.inlineNodes.length) return;
    const line = this.inlineNodes.length ? this.takeInlineNodes() : collapseWhitespace(this.text);
    this.text = '';
    if (!line) return;
    if (!isLabelText(line, this.lastFieldName)) this.nodes.push(line);
    this.lastFieldName = undefined;
  }

  build(): OutlineNode[] {
    this.breakLine();
    return this.nodes;
  }

  private takeInlineNodes(): OutlineNode | undefined {
    const { inlineNodes } = this;
    this.inlineNodes = [];
    if (/\S/.test(this.text)) inlineNodes.push(this.text.replace(/\s+/g, ' ').trimEnd());
    if (typeof inlineNodes[0] === 'string') {
      inlineNodes[0] = inlineNodes[0].trimStart();
      if (!inlineNodes[0]) inlineNodes.shift();
    }
    return inlineNodes.length === 1 ? inlineNodes[0] : { role: 'line', children: inlineNodes };
  }
}
