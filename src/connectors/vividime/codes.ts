/** Vividime's code lists. A code that is not here is kept as a number. */
export type CodeList = Record<number, string>;

export interface ResourceKind {
  type: string;
  /** By `detail_type`. */
  subtypes: CodeList;
}

const CONNECTION_SUBTYPES: CodeList = {
  0: 'generic',
  1: 'oracle',
  2: 'db2',
  3: 'sql_server',
  4: 'mysql',
  5: 'derby',
  6: 'informix',
  7: 'sybase',
  8: 'access',
  9: 'vertica',
  10: 'vividime',
  11: 'hive',
  12: 'mongo',
  13: 'spark',
  14: 'postgresql',
  15: 'hana',
  16: 'kylin',
  17: 'max_compute',
  18: 'kingbase',
  19: 'impala',
  20: 'hbase',
  21: 'presto',
  22: 'analyticdb',
  23: 'essbase',
  24: 'sap_bw',
  25: 'ssas',
  27: 'teradata',
  28: 'gbase',
  29: 'transwarp',
  30: 'sparking',
  32: 'huawei_cloud_dws',
  33: 'gaussdb_200',
  34: 'fusioninsight_elk',
  35: 'fusioninsight_hd',
  36: 'elasticsearch',
  37: 'greenplum',
  40: 'thunder_engine',
  41: 'gaussdb_100',
  42: 'dameng',
  43: 'thunder_engine',
  44: 'neo4j',
  45: 'clickhouse',
  46: 'tbds',
  47: 'tbds_olap',
  48: 'ctsdb',
  49: 'restful',
};

/** By LINEAGE_RESOURCE.type. */
export const RESOURCE_KINDS: Record<number, ResourceKind> = {
  1: {
    type: 'vividime_dashboard',
    subtypes: {
      16440: 'dashboard',
      16642: 'ad_hoc_analysis',
      16643: 'vivid_dashboard',
      21248: 'shared',
      22016: 'favorite',
    },
  },
  2: {
    type: 'vividime_component',
    subtypes: {
      1: 'chart',
      2: 'table',
      3: 'pivot',
      4: 'image',
      5: 'calendar',
      6: 'dropdown_filter',
      7: 'range_filter',
      8: 'component',
      9: 'text',
      10: 'gauge',
      11: 'text_parameter',
      14: 'dropdown_parameter',
      15: 'tab',
      16: 'freestyle_table',
      17: 'form_parameter',
      18: 'group',
      20: 'filter',
      21: 'tree_filter',
      22: 'list_parameter',
      23: 'commit',
      24: 'layout_group',
      26: 'web_page',
      27: 'custom_component',
      28: 'carousel',
    },
  },
  3: {
    type: 'vividime_dataset',
    subtypes: {
      156: 'neo4j',
      2021: 'streaming',
      2023: 'restful',
      16897: 'sql',
      16899: 'custom',
      16900: 'data_mart',
      16902: 'embedded',
      16904: 'composite',
      16905: 'excel',
      16907: 'mongo',
      16910: 'self_service',
      16912: 'multidimensional',
    },
  },
  4: {
    type: 'table',
    subtypes: {
      0: 'hana_table',
      18435: 'base_table',
      18436: 'view',
      18438: 'cube',
      18439: 'attribute_view',
      18440: 'analytic_view',
      18441: 'calculation_view',
      18442: 'kylin_cube',
    },
  },
  5: {
    type: 'vividime_statement',
    subtypes: {
      1: 'sql_script',
      2: 'stored_procedure',
      3: 'mongo_pipeline',
      4: 'restful_query',
      5: 'sql_script',
    },
  },
  6: { type: 'vividime_connection', subtypes: CONNECTION_SUBTYPES },
  8: { type: 'vividime_mart_folder', subtypes: { 8: 'mart_folder' } },
  9: { type: 'vividime_task', subtypes: { 17154: 'timed_task' } },
  10: { type: 'vividime_experiment', subtypes: { 20480: 'experiment' } },
  11: { type: 'vividime_dashboard', subtypes: { 16644: 'complex_dashboard' } },
  12: { type: 'vividime_web_page', subtypes: { 17696: 'web_component' } },
};

export const UNKNOWN_KIND: ResourceKind = { type: 'vividime_resource', subtypes: {} };

/** By LINEAGE_RESOURCE_COLUMN.data_type. */
export const DATA_TYPES: CodeList = {
  2: 'STRING',
  3: 'BOOLEAN',
  4: 'FLOAT',
  5: 'DOUBLE',
  7: 'CHAR',
  8: 'BYTE',
  9: 'SHORT',
  10: 'INTEGER',
  11: 'LONG',
  12: 'DATE_TIME',
  13: 'DATE',
  14: 'TIME',
};

/** By LINEAGE_RESOURCE_COLUMN.col_type. */
export const COLUMN_KINDS: CodeList = {
  9: 'date',
  10: 'calculated',
  11: 'dimension',
  12: 'metric',
  43: 'simple_dynamic_calculation',
  45: 'custom_dynamic_calculation',
  90: 'range_bin',
  178: 'dependent',
  531: 'map_marker',
  545: 'chart_dimension',
  596: 'parameter',
  614: 'filter',
  1500: 'chart_grouping',
  1501: 'metric_group',
  1502: 'map',
  1503: 'group_bin',
  1507: 'date_conversion',
  1508: 'number_conversion',
  1512: 'value_mapping',
  1513: 'missing_value_fill',
  1514: 'space_removal',
  1515: 'split',
  1517: 'mdx_dimension',
  1518: 'mdx_metric',
  1527: 'hana_kylin_metric',
  1802: 'dynamic_calculation',
};

export function decode(code: number | undefined, list: CodeList): string | undefined {
  return code === undefined ? undefined : (list[code] ?? String(code));
}
