import type { Lanyard } from '../../lanyard.ts';
import type { CaptureDocumentProvider } from './capture-document-provider.ts';
import type { ChatAttachments } from '../chat/chat-attachments.ts';
import type { TabAssignment } from './tab-assignment.ts';

/** The services that outlive a `DashboardPanel`. */
export interface DashboardDependencies {
  lanyard: Lanyard;
  tabAssignment: TabAssignment;
  captureDocuments: CaptureDocumentProvider;
  chatAttachments: ChatAttachments;
}
