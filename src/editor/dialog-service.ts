import * as vscode from 'vscode';
import type { DialogService } from '../safety/consent/dialog-service.ts';
import { escapeLinks } from './text-escaping.ts';

export const dialogService: DialogService = {
  showModal: async (message, detail, buttons) =>
    vscode.window.showWarningMessage(message, { modal: true, detail }, ...buttons),
  showNotification: async (message, buttons) => vscode.window.showInformationMessage(escapeLinks(message), ...buttons),
};
