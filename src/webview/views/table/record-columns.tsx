// Defines the table columns for a page of records.
import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import {
  type RecordCell,
  type NameValuePair,
  getRowCell,
  type RecordView,
} from '../../../common/data/records';
import { type SchemaColumn, MAX_DISPLAYED_COLUMNS } from '../../../common/data/table';
import type { StructuredValue } from '../../../common/data/value';
import { formatValue, getCellFields, getCellMembers } from '../../../common/formatting/values';
import { CellText, createCellView, ValueText } from '../../widgets/bytes';
import { PathText, truncatePath, MAX_PATH_WIDTH } from '../../widgets/common';

const MAX_FIELD_COLUMNS = 12;
export const MAX_COLUMN_WIDTH = 32;
const MAX_TYPE_WIDTH = 20;
const NUMERIC_TYPE_PATTERN = /^(?:unsigned |decimal|float|double|(?:tiny|small|big)?int$)/;

export interface DisplayedColumn {
  name: string;
  hint: string;
  /** The data type, shown under the column's name. */
  type?: string;
  /** The width in characters. */
  width: number;
  class?: string;
  renderCell(record: RecordView): ComponentChildren;
}

const getColumnWidth = (header: string, lengths: number[]): number =>
  Math.min(MAX_COLUMN_WIDTH, Math.max(header.length, ...lengths)) + 3;

function getDisplayLength(cell: RecordCell): number {
  const view = createCellView(cell);
  return view ? view.label.length + 2 + (view.readable?.text.length ?? cell.length) : cell.length || 7;
}

/**
 * Returns one column per field if all records have the same fields, up to `MAX_FIELD_COLUMNS`. Otherwise
 * returns one column for the entire key or value.
 */
function createKeyOrValueColumns(
  keyOrValue: 'key' | 'value',
  name: string,
  records: RecordView[],
): DisplayedColumn[] {
  const cells = records.map((record) => record[keyOrValue]);
  const allFields = cells.map(getCellFields);
  const joinFieldNames = (cellFields: NameValuePair[] | undefined): string =>
    String(cellFields?.map(([field]) => field));
  const hint = cells[0]?.type ?? '';
  const fields = allFields[0] ?? [];
  if (
    fields.length === 0 ||
    fields.length > MAX_FIELD_COLUMNS ||
    allFields.some((cellFields) => joinFieldNames(cellFields) !== joinFieldNames(fields))
  ) {
    const width = getColumnWidth(name, cells.map(getDisplayLength));
    return [{ name, hint, width, renderCell: (record) => <CellText cell={record[keyOrValue]} /> }];
  }
  return fields.map(([field], index) => ({
    name: field,
    hint: `${name}: ${hint}`,
    width: getColumnWidth(
      field,
      allFields.map((cellFields) => cellFields![index][1].length),
    ),
    renderCell(record): ComponentChildren {
      const member = getCellMembers(record[keyOrValue])?.[index];
      return member && <ValueText value={member[1]} />;
    },
  }));
}

export function createFileColumn(records: RecordView[]): DisplayedColumn {
  const maxLength = Math.max(t('File').length, ...records.map(({ path = '' }) => truncatePath(path).length));
  return {
    name: t('File'),
    hint: '',
    width: Math.min(MAX_PATH_WIDTH, maxLength) + 3,
    renderCell: ({ path }) => path && <PathText path={path} />,
  };
}

export function createPairColumns(records: RecordView[]): DisplayedColumn[] {
  // A DataFrame's text lines have only empty NullWritable keys, so the key column is omitted.
  const hasKeys =
    records.length === 0 || records.some(({ key }) => key.type !== 'NullWritable' || key.length > 0);
  return [
    ...(hasKeys ? createKeyOrValueColumns('key', t('Key'), records) : []),
    ...createKeyOrValueColumns('value', t('Value'), records),
  ];
}

const fieldsByName = new WeakMap<RecordView, Map<string, StructuredValue>>();

function getRowFields(record: RecordView): Map<string, StructuredValue> {
  const fields = fieldsByName.get(record) ?? new Map(getCellMembers(getRowCell(record)!));
  fieldsByName.set(record, fields);
  return fields;
}

/**
 * Returns a column for every field that any of the rows has. Files in one directory may have different
 * schemas; a missing field leaves its cell blank.
 */
export function createRowColumns(records: RecordView[], schema: SchemaColumn[]): DisplayedColumn[] {
  const types = new Map(schema.map(({ name, type }) => [name, type]));
  const names =
    records.length > 0
      ? new Set(records.flatMap((record) => [...getRowFields(record).keys()]))
      : types.keys();
  const columns = [...names].slice(0, MAX_DISPLAYED_COLUMNS).map((name): DisplayedColumn => {
    const type = types.get(name) ?? '';
    const lengths = records.map((record) => {
      const value = getRowFields(record).get(name);
      return value ? formatValue(value).length : 0;
    });
    return {
      name,
      type,
      hint: `${name}: ${type}`,
      width: getColumnWidth(name, [...lengths, Math.min(MAX_TYPE_WIDTH, type.length)]),
      class: NUMERIC_TYPE_PATTERN.test(type) ? 'number' : undefined,
      renderCell(record): ComponentChildren {
        const value = getRowFields(record).get(name);
        return value && <ValueText value={value} />;
      },
    };
  });
  if (records.every((record) => getRowCell(record)!.structure)) return columns;
  const renderUnstructuredRow = (record: RecordView): ComponentChildren =>
    !getRowCell(record)!.structure && <CellText cell={getRowCell(record)!} />;
  return [
    ...columns,
    { name: t('Value'), hint: '', width: 2 * MAX_COLUMN_WIDTH, renderCell: renderUnstructuredRow },
  ];
}
