import { auditAccessibility } from './accessibility-audit.ts';
import { auditPerformance } from './performance-audit.ts';
import { inspectConsole } from './inspect-console.ts';
import { inspectElement } from './inspect-element.ts';
import type { InspectionHandler } from './inspection-handler.ts';
import { inspectNetwork } from './inspect-network.ts';

export const inspectionHandlers = {
  element: inspectElement,
  console: inspectConsole,
  network: inspectNetwork,
  accessibility: auditAccessibility,
  performance: auditPerformance,
} satisfies Record<string, InspectionHandler>;

export type InspectionKind = keyof typeof inspectionHandlers;
