import type { LeaseGrant } from '../rules/lease.ts';
import type { LoginCredentials } from './page-script.ts';

export interface PopupState {
  profileName: string;
  windows: { name: string; grant: LeaseGrant | null; tabs: { tabId: number; title: string }[] }[];
  logins: { origin: string; username: string }[];
}

/** A request from one of the companion's pages to its service worker. The response is the updated `PopupState`. */
export type PopupRequest =
  | { kind: 'getState' }
  | { kind: 'revokeLeases' }
  | { kind: 'renameProfile'; name: string }
  | { kind: 'activateTab'; tabId: number }
  | { kind: 'storeLogin'; origin: string; login: LoginCredentials }
  | { kind: 'deleteLogin'; origin: string };
