import pLimit from 'p-limit';
import * as vscode from 'vscode';
import type { Finding } from '../../../common/data/findings';
import type { Failure, SourceLocation } from '../../../common/failure';
import { getCodec } from '../../../engine/codecs/registry';
import type { PanelInputs } from '../panel-inputs';
import type { PreviewQuery } from '../preview-job';
import { toPosition } from './editor-link';

/**
 * The maximum byte offset that is converted to a line position. The conversion counts lines, and editors do
 * not display larger files.
 */
const MAX_POSITION_OFFSET = 50 * 2 ** 20;
const MAX_MAPPER_DIAGNOSTICS = 200;
const DIAGNOSTIC_SOURCE = 'InputFormat';

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  note: vscode.DiagnosticSeverity.Information,
};

/** One panel's entries in the Problems view. */
export class PanelDiagnostics implements vscode.Disposable {
  private readonly findingDiagnostics = vscode.languages.createDiagnosticCollection();
  private readonly compileDiagnostics = vscode.languages.createDiagnosticCollection();
  private readonly mapperDiagnostics = vscode.languages.createDiagnosticCollection();
  /** The locations that have a Mapper diagnostic, so that each location is marked only once. */
  private readonly markedLocations = new Set<string>();
  /** Serializes diagnostic updates, so that an earlier update cannot overwrite a later one. */
  private readonly updateQueue = pLimit(1);

  constructor(
    private readonly inputs: PanelInputs,
    private readonly queryPreview: PreviewQuery,
  ) {}

  /** Publishes no diagnostics if `signal`, which belongs to the findings' generation, is aborted. */
  showFindings(findings: Finding[], signal: AbortSignal): Promise<void> {
    return this.updateQueue(async () => {
      const entries: [vscode.Uri, vscode.Diagnostic[]][] = [];
      for (const { id, severity, message, path, offset } of findings) {
        if (path === undefined || offset === undefined) continue;
        const uri = this.inputs.getUri(path);
        if (!uri) continue;
        const start = await this.getPosition(uri, path, offset);
        const range = new vscode.Range(start, start.translate(0, 1));
        const diagnostic = new vscode.Diagnostic(range, message, SEVERITIES[severity]);
        entries.push([uri, [Object.assign(diagnostic, { code: id, source: DIAGNOSTIC_SOURCE })]]);
      }
      if (signal.aborted) return;
      this.findingDiagnostics.clear();
      this.findingDiagnostics.set(entries);
    });
  }

  clearFindings(): void {
    this.findingDiagnostics.clear();
  }

  /**
   * Adds diagnostics at the source line that threw, and at the input record that the Mapper was processing.
   */
  addMapperFailures(failures: Failure[], signal: AbortSignal): Promise<void> {
    const addDiagnostic = (
      locationKey: string,
      uri: vscode.Uri,
      range: vscode.Range,
      message: string,
    ): void => {
      if (signal.aborted || this.markedLocations.has(locationKey)) return;
      this.markedLocations.add(locationKey);
      const diagnostic = Object.assign(new vscode.Diagnostic(range, message), { source: DIAGNOSTIC_SOURCE });
      this.mapperDiagnostics.set(uri, [...(this.mapperDiagnostics.get(uri) ?? []), diagnostic]);
    };
    return this.updateQueue(async () => {
      for (const { message, frames: [frame] = [], path, offset, inMapper } of failures) {
        if (frame) {
          const line = new vscode.Range(frame.line - 1, 0, frame.line - 1, Number.MAX_SAFE_INTEGER);
          addDiagnostic(`${frame.path}:${frame.line}`, vscode.Uri.file(frame.path), line, message);
        }
        const locationKey = `${path} ${offset}`;
        const shouldMarkRecord =
          inMapper === 'map' &&
          this.markedLocations.size < MAX_MAPPER_DIAGNOSTICS &&
          !this.markedLocations.has(locationKey);
        if (!shouldMarkRecord || path === undefined || offset === undefined || signal.aborted) continue;
        const uri = this.inputs.getUri(path);
        const start = uri && (await this.getPosition(uri, path, offset));
        if (start) addDiagnostic(locationKey, uri, new vscode.Range(start, start.translate(0, 1)), message);
      }
    });
  }

  clearMapperFailures(): void {
    this.markedLocations.clear();
    this.mapperDiagnostics.clear();
  }

  /**
   * Returns the position of byte `offset`, or the start of the file if an editor cannot display that offset.
   */
  private async getPosition(uri: vscode.Uri, path: string, offset: number): Promise<vscode.Position> {
    const canShow = offset < MAX_POSITION_OFFSET && !getCodec(path);
    const positions = canShow ? await this.queryPreview('getTextPositions', path, [offset]) : undefined;
    const document = vscode.workspace.textDocuments.find(
      (openDocument) => openDocument.uri.toString() === uri.toString(),
    );
    return toPosition(positions?.[0] ?? { line: 0, prefix: '' }, document);
  }

  showCompileErrors(errors: SourceLocation[] = []): void {
    this.compileDiagnostics.clear();
    this.compileDiagnostics.set(
      errors.map(({ path, line, column = 1, text }) => {
        const range = new vscode.Range(line - 1, Math.max(0, column - 1), line - 1, column);
        return [
          vscode.Uri.file(path),
          [Object.assign(new vscode.Diagnostic(range, text), { source: DIAGNOSTIC_SOURCE })],
        ];
      }),
    );
  }

  dispose(): void {
    this.findingDiagnostics.dispose();
    this.compileDiagnostics.dispose();
    this.mapperDiagnostics.dispose();
  }
}
