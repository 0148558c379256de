/* What a segment's directory (see file.h) holds:
 *
 *   directory = varint documents, source descriptor, field*                  (sorted by name)
 *   field     = str name, varint ColumnKind, varint PostingsDetail, varint FieldTerms,
 *               column descriptor, [terms descriptor] */
#pragma once

typedef enum FieldTerms { FIELD_WITHOUT_TERMS, FIELD_OWN_TERMS, FIELD_VALUE_INDEX } FieldTerms;
