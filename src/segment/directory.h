/* What a segment's directory (see file.h) holds:
 *
 *   directory = varint documents, varint sources, source descriptor, order, field*,
 *               (level* | series)
 *   order     = varint keys, (str field, varint flags)*, varint permuted, [column of source slots]
 *   field     = str name, varint ColumnKind, varint PostingsDetail, varint FieldTerms,
 *               column descriptor, [terms descriptor]                         (sorted by name)
 *   level     = an empty str, str path, str parent's path, varint documents,
 *               column of parents, column of first children, field*           (after its parent)
 *   series    = two empty strs, varint runs, varint offset of the table (see series.h),
 *               (field, varint documents with a value, varint their values)*  (columns by run) */
#pragma once

typedef enum FieldTerms { FIELD_WITHOUT_TERMS, FIELD_OWN_TERMS, FIELD_VALUE_INDEX } FieldTerms;
