/* What a request may need. A role's named privileges, such as `write`, each stand for several. */
#pragma once

typedef enum Need {
    NEED_UNDECLARED, /* Denied to everyone. */
    NEED_LOGIN,      /* Any user, for what is their own. */

    /* On the cluster. */
    NEED_MONITOR,
    NEED_MANAGE,
    NEED_CANCEL_TASKS,
    NEED_READ_TEMPLATES,
    NEED_MANAGE_TEMPLATES,
    NEED_READ_PIPELINES,
    NEED_MANAGE_PIPELINES,
    NEED_READ_ILM,
    NEED_MANAGE_ILM,
    NEED_MONITOR_SNAPSHOTS,
    NEED_CREATE_SNAPSHOTS,
    NEED_READ_SLM,
    NEED_MANAGE_SLM,
    NEED_READ_SECURITY,
    NEED_MANAGE_SECURITY,
    NEED_MANAGE_OWN_KEYS,
    NEED_MANAGE_KEYS,
    NEED_MONITOR_CONNECTORS,
    NEED_MANAGE_CONNECTORS,
    NEED_READ_CONNECTOR_SECRETS,
    NEED_WRITE_CONNECTOR_SECRETS,

    /* On each index that it reaches. */
    NEED_READ,
    NEED_CREATE_DOC,
    NEED_INDEX_DOC,
    NEED_UPDATE_DOC,
    NEED_DELETE_DOC,
    NEED_WRITE_ITEMS,    /* Any of the four above. Each item then needs its own. */
    NEED_AUTO_CONFIGURE, /* To create an index by writing to it. */
    NEED_DISCOVER,       /* Its name and its fields, which readers may know too. */
    NEED_VIEW_METADATA,
    NEED_VIEW_SETTINGS,
    NEED_VIEW_LIFECYCLE,
    NEED_MONITOR_INDEX,
    NEED_MAINTAIN_INDEX,
    NEED_CREATE_INDEX,
    NEED_DELETE_INDEX,
    NEED_MANAGE_INDEX_ILM,
    NEED_MANAGE_STREAM_LIFECYCLE,
    NEED_MANAGE_INDEX,
    NEED_COUNT,
} Need;
