import { TypedEmitter } from '../../async/emitter.ts';
import type { ErrorCode } from '../../protocol/rpc/errors.ts';

export interface ToolCallRecord {
  id: number;
  agentId: string;
  agentName: string;
  tool: string;
  /** Redacted JSON. Cleared when the lease ends, as are `summary` and `text`. */
  input: string;
  summary: string;
  startedAt: number;
  /** Undefined while the call is running. */
  durationMs?: number;
  /** The exact result text that the model received. */
  text?: string;
  byteCount?: number;
  imageCount?: number;
  error?: ErrorCode;
  isExpired?: boolean;
}

const maxRecordCount = 5000;
const expiredFields = { input: '', summary: '', text: '', isExpired: true };

/** The window's most recent tool calls, which the dashboard shows. */
export class ActivityLog {
  /** Emits the record that changed, or undefined if all records changed. */
  readonly changes = new TypedEmitter<ToolCallRecord | undefined>();
  readonly records: ToolCallRecord[] = [];
  private lastId = 0;

  startRecord(fields: Pick<ToolCallRecord, 'agentId' | 'agentName' | 'tool' | 'input' | 'summary'>): ToolCallRecord {
    const record = { ...fields, id: ++this.lastId, startedAt: Date.now() };
    if (this.records.push(record) > maxRecordCount) this.records.shift();
    this.changes.emit(record);
    return record;
  }

  updateRecord(record: ToolCallRecord, fields: Partial<ToolCallRecord>): void {
    Object.assign(record, fields, record.isExpired && expiredFields);
    this.changes.emit(record);
  }

  expireRecords(): void {
    for (const record of this.records) Object.assign(record, expiredFields);
    this.changes.emit(undefined);
  }
}
