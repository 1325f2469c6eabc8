import os from 'node:os';
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { SearchCriteria } from '../../../common/data/search';
import type { ExportFormat } from '../../../common/protocol/messages';
import type { RecordQuery } from '../../../features/scan/read-records';

/**
 * The panel's selected split and search, which can be exported instead of all records, and the charset in
 * which the panel displays Text.
 */
export interface ExportSelection {
  split?: number;
  search?: SearchCriteria;
  charset?: string;
}

export interface ExportPromptResult {
  scope: RecordQuery;
  form: ExportFormat;
  exactCsv?: boolean;
  /** Set only if the text is to be converted. */
  charset?: string;
  target: vscode.Uri;
}

async function pickItem<Item extends vscode.QuickPickItem>(
  items: Item[],
  placeHolder: string,
): Promise<Item | undefined> {
  return items.length > 1
    ? vscode.window.showQuickPick(items, { placeHolder, ignoreFocusOut: true })
    : items[0];
}

function pickExportScope({ split, search }: ExportSelection): Promise<{ scope: RecordQuery } | undefined> {
  const scopes = [
    { label: t('All records'), scope: {} },
    ...(split === undefined ? [] : [{ label: t('Split {0}', split), scope: { split } }]),
    ...(search ? [{ label: t('The records that match "{0}"', search.text), scope: { search } }] : []),
  ];
  return pickItem(scopes, t('Select the records to export'));
}

type ExportFormatChoice = Pick<ExportPromptResult, 'form' | 'exactCsv'>;

function pickExportFormat(): Promise<ExportFormatChoice | undefined> {
  return pickItem<vscode.QuickPickItem & ExportFormatChoice>(
    [
      { form: 'tsv', label: 'TSV', description: t('The output of TextOutputFormat') },
      { form: 'csv', label: 'CSV', description: t('Safe to open in a spreadsheet') },
      {
        form: 'csv',
        exactCsv: true,
        label: t('Exact CSV'),
        description: t('Cells are unchanged; a spreadsheet may evaluate them as formulas'),
      },
      { form: 'jsonl', label: 'JSON Lines', description: '' },
      { form: 'seq', label: 'SequenceFile', description: t("Uses the reader's Writable classes") },
    ],
    t('Export as'),
  );
}

/** The display charset does not change any bytes, so conversion to UTF-8 is a separate choice. */
function pickCharset(
  form: ExportFormat,
  displayCharset: string | undefined,
): Promise<{ charset?: string } | undefined> {
  const conversionItems =
    displayCharset === undefined || form === 'seq'
      ? []
      : [{ label: t('Convert from {0} to UTF-8', displayCharset.toUpperCase()), charset: displayCharset }];
  return pickItem(
    [{ label: t('Keep the original bytes'), charset: undefined }, ...conversionItems],
    t('Select the text encoding for the export'),
  );
}

/**
 * Prompts for the scope, format, charset and target of an export. Returns undefined if the user dismisses a
 * prompt.
 */
export async function promptForExport(
  name: string,
  defaultDirectory: string | undefined,
  selection: ExportSelection,
): Promise<ExportPromptResult | undefined> {
  const { scope } = (await pickExportScope(selection)) ?? {};
  const { form, exactCsv } = (scope && (await pickExportFormat())) ?? {};
  const charsetChoice = form && (await pickCharset(form, selection.charset));
  if (!scope || !form || !charsetChoice) return undefined;
  const defaultUri = vscode.Uri.file(
    path.join(defaultDirectory ?? os.homedir(), `${path.parse(name).name}.records.${form}`),
  );
  const target = await vscode.window.showSaveDialog({ defaultUri });
  return target && { scope, form, exactCsv, charset: charsetChoice.charset, target };
}
