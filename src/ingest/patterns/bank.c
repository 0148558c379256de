/* Repeats are possessive wherever giving back could not help, and an expensive choice opens with a
 * cheap test. A log format is a macro over the names of its fields, so that it is written once for
 * both sets of names. */
#include "ingest/patterns/bank.h"

/* clang-format off */
#define AS(pattern, field) "%{" #pattern ":" field "}"
#define UNLESS(absent, pattern) "(?:" absent "|" pattern ")"
#define OR_DASH(pattern) UNLESS("-", pattern)
#define MAYBE(pattern) "(?:" pattern ")?"
#define BRACKETS(pattern) "\\[" pattern "\\]"
#define PARENS(pattern) "\\(" pattern "\\)"
#define QUOTES(pattern) "\"" pattern "\""
#define REST(field) "(?<" field ">.*)"
#define TOKEN(field) "(?<" field ">\\S+)"

#define OCTET "(?>25[0-5]|2[0-4]\\d|[01]?\\d\\d?)"
#define HEXTET "\\h{1,4}"
#define LABEL "[^\\W_][\\w-]{0,62}"
#define MAIL_ATOM "[\\w!#$%&'*+/=?^`{|}~-]+"
#define JAVA_NAME "[$A-Z_a-z][$\\w]*"
#define QUOTED_BY(quote) quote "(?:[^" quote "\\\\]++|\\\\.)*+" quote
#define CLOCK "%{HOUR}:%{MINUTE}:%{SECOND}"

#define REQUEST_LINE(method, target, version, other) \
    "(?:" AS(WORD, method) " " TOKEN(target) MAYBE(" HTTP/" AS(NUMBER, version)) "|" other ")"
#define ACCESS_LINE(client, identity, user, request, status, bytes)                            \
    AS(IPORHOST, client) " " identity " " user " " BRACKETS(AS(HTTPDATE, "timestamp")) " "     \
        QUOTES(request) " " OR_DASH(status) " " OR_DASH(bytes)
#define ERROR_TIME BRACKETS(AS(HTTPDERROR_DATE, "timestamp")) " "
#define ERROR_LINE_20(level, client)                                                           \
    ERROR_TIME BRACKETS(AS(LOGLEVEL, level)) " "                                               \
        MAYBE(BRACKETS("client " AS(IPORHOST, client)) " ") REST("message")
#define ERROR_LINE_24(module, level, pid, thread, cause_code, cause, client, port, code)       \
    ERROR_TIME BRACKETS(AS(WORD, module) "?:" AS(LOGLEVEL, level)) " "                         \
        BRACKETS("pid " AS(POSINT, pid) MAYBE(":tid " AS(NONNEGINT, thread))) " "              \
        MAYBE(PARENS(AS(POSINT, cause_code)) AS(DATA, cause) ": ")                             \
        MAYBE(BRACKETS("client " AS(IPORHOST, client) MAYBE(":" AS(POSINT, port))) " ")        \
        MAYBE(AS(DATA, code) ": ") REST("message")

#define PROGRAM(name, pid) AS(PROG, name) MAYBE(BRACKETS(AS(POSINT, pid)))
#define FACILITY(code, priority) "<" AS(NONNEGINT, code) "\\." AS(NONNEGINT, priority) ">"
#define SYSLOG_TIME(classic, iso) \
    "(?:" AS(SYSLOGTIMESTAMP, classic) "|" AS(TIMESTAMP_ISO8601, iso) ")"
#define SYSLOG_SOURCE(host) MAYBE(" %{SYSLOGFACILITY}") " " AS(SYSLOGHOST, host)
#define SYSLOG_HEAD(host) AS(SYSLOGTIMESTAMP, "timestamp") SYSLOG_SOURCE(host) " %{SYSLOGPROG}:"
#define PAM_LINE(module, caller, state, user, by)                                              \
    "%{SYSLOGBASE} (?=" REST("message") ")" AS(WORD, module) PARENS(AS(DATA, caller))          \
        ": session " AS(WORD, state) " for user " AS(USERNAME, user) MAYBE(" by " by)
#define CRON_LINE(user, action) \
    "%{SYSLOGBASE} " PARENS(AS(USER, user)) " " AS(CRON_ACTION, action) " " \
        PARENS(AS(DATA, "message"))
#define NIL_OR(pattern, field) " ++" OR_DASH(AS(pattern, field))
#define RFC5424_HEAD(version, time, host, program, pid, kind, data)                            \
    "%{SYSLOG5424PRI}" AS(NONNEGINT, version) NIL_OR(TIMESTAMP_ISO8601, time)                  \
        NIL_OR(IPORHOST, host) NIL_OR(SYSLOG5424PRINTASCII, program) pid                       \
        NIL_OR(SYSLOG5424PRINTASCII, kind) " +" OR_DASH(AS(SYSLOG5424SD, data)) "?"

#define STACK_FRAME(class, method, file, line)                                                 \
    "\\s*+at " AS(JAVACLASS, class) "\\." AS(JAVAMETHOD, method)                               \
        PARENS(AS(JAVAFILE, file) MAYBE(":" AS(INT, line)))
#define ORIGIN_CLASS "java.log.origin.class.name"
#define ORIGIN_METHOD "log.origin.function"
#define TWELVE_HOUR_STAMP "%{MONTH} %{MONTHDAY}, %{YEAR} " CLOCK " [AP]M"
#define ZONED_STAMP "%{YEAR}-%{MONTHNUM}-%{MONTHDAY} " CLOCK MAYBE(" %{ISO8601_TIMEZONE}")
#define BARRED_LINE(stamp, level, class, message) \
    AS(stamp, "timestamp") " \\| " AS(LOGLEVEL, level) " \\| " AS(JAVACLASS, class) " - " \
        REST(message)

#define ECS_COUNT(field) AS(INT, "haproxy." field ":int")
#define ECS_WAIT(field) UNLESS("-1", ECS_COUNT(field)) "/"
#define PROXY_CLIENT(ip, port, time, frontend, backend, server)                                \
    AS(IP, ip) ":" AS(INT, port) " " BRACKETS(AS(HAPROXYDATE, time)) " " TOKEN(frontend) " "   \
        TOKEN(backend) "/" server " "
#define PLAIN_PROXY_CLIENT                                                                     \
    PROXY_CLIENT("client_ip", "client_port", "accept_date", "frontend_name", "backend_name",   \
                 TOKEN("server_name"))
#define ECS_PROXY_CLIENT                                                                       \
    PROXY_CLIENT("source.address", "source.port:int", "haproxy.request_date",                  \
                 "haproxy.frontend_name", "haproxy.backend_name",                              \
                 UNLESS("<NOSRV>", TOKEN("haproxy.server_name")))
#define PLAIN_PROXY_WAITS AS(INT, "time_queue") "/" AS(INT, "time_backend_connect") "/"
#define ECS_PROXY_WAITS ECS_WAIT("total_waiting_time_ms") ECS_WAIT("connection_wait_time_ms")
#define PLAIN_PROXY_LOAD                                                                       \
    TOKEN("termination_state") " " AS(INT, "actconn") "/" AS(INT, "feconn") "/"                \
        AS(INT, "beconn") "/" AS(INT, "srvconn") "/" AS(INT, "retries") " "                    \
        AS(INT, "srv_queue") "/" AS(INT, "backend_queue")
#define ECS_PROXY_LOAD                                                                         \
    TOKEN("haproxy.termination_state") " " ECS_COUNT("connections.active") "/"                 \
        ECS_COUNT("connections.frontend") "/" ECS_COUNT("connections.backend") "/"             \
        ECS_COUNT("connections.server") "/" ECS_COUNT("connections.retries") " "               \
        ECS_COUNT("server_queue") "/" ECS_COUNT("backend_queue")
/* A long request is cut short, and loses its closing quote. */
#define PROXY_REQUEST(method, target, version)                                                 \
    MAYBE(" \\{%{HAPROXYCAPTUREDREQUESTHEADERS}\\}")                                           \
        MAYBE(" \\{%{HAPROXYCAPTUREDRESPONSEHEADERS}\\}") " \""                                \
        UNLESS("<BADREQ>", AS(WORD, method) " " target MAYBE(" HTTP/" AS(NUMBER, version))) "\"?"
#define PROXY_TARGET(scheme, user, host, path) \
    MAYBE(AS(URIPROTO, scheme) "://") MAYBE(AS(USER, user) "(?::[^@]*+)?@") MAYBE(host) MAYBE(path)
#define PROXY_SOURCE(classic, iso, host) \
    SYSLOG_TIME(classic, iso) " " AS(IPORHOST, host) " %{SYSLOGPROG}: "
#define PLAIN_PROXY_SOURCE PROXY_SOURCE("syslog_timestamp", "timestamp8601", "syslog_server")
#define ECS_PROXY_SOURCE PROXY_SOURCE("timestamp", "timestamp", "host.hostname")

#define RUBY_LINE(pid, level, program)                                                         \
    "[DEFIW], " BRACKETS(AS(TIMESTAMP_ISO8601, "timestamp") " #" AS(POSINT, pid)) " *+"        \
        AS(RUBY_LOGLEVEL, level) " -- +" AS(DATA, program) ": " REST("message")
#define REDIS_LINE(pid) BRACKETS(AS(POSINT, pid)) " " AS(REDISTIMESTAMP, "timestamp") " \\* "
#define POSTGRES_LINE(zone, user, connection, pid) \
    AS(DATESTAMP, "timestamp") " " zone " " AS(DATA, user) " " REST(connection) " " AS(POSINT, pid)
#define MONGO_LINE(severity, component, context)                                               \
    AS(TIMESTAMP_ISO8601, "timestamp") " " AS(MONGO3_SEVERITY, severity) " " component "\\s*"  \
        MAYBE(BRACKETS(AS(DATA, context))) " " REST("message")

static const NamedPattern bank[] = {
    /* Words and numbers. */
    {"WORD", "\\b\\w++\\b", NULL},
    {"NOTSPACE", "\\S+", NULL},
    {"SPACE", "\\s*", NULL},
    {"DATA", ".*?", NULL},
    {"GREEDYDATA", ".*", NULL},
    {"QUOTEDSTRING", "(?<!\\\\)(?>" QUOTED_BY("\"") "|" QUOTED_BY("'") "|" QUOTED_BY("`") ")",
     NULL},
    {"QS", "%{QUOTEDSTRING}", NULL},
    {"INT", "[-+]?\\d+", NULL},
    {"POSINT", "\\b[1-9]\\d*+\\b", NULL},
    {"NONNEGINT", "\\b\\d++\\b", NULL},
    {"BASE10NUM", "(?<![-+.\\d])[-+]?+(?>\\d++(?:\\.\\d++)?|\\.\\d++)", NULL},
    {"NUMBER", "%{BASE10NUM}", NULL},
    {"BASE16NUM", "(?<!\\h)[-+]?(?:0x)?\\h+", NULL},
    {"BASE16FLOAT", "\\b(?<![.\\h])[-+]?(?:0x)?(?:\\h+(?:\\.\\h*)?|\\.\\h+)\\b", NULL},
    {"UUID", "\\h{8}-\\h{4}-\\h{4}-\\h{4}-\\h{12}", NULL},
    {"LOGLEVEL", "[Ii]nfo?(?:rmation)?|INFO?(?:RMATION)?|[Dd]ebug|DEBUG|"
                 "[Ww]arn?(?:ing)?|WARN?(?:ING)?|"
                 "[Ee]rr?(?:or)?|ERR?(?:OR)?|[Tt]race|TRACE|[Nn]otice|NOTICE|[Ff]atal|FATAL|"
                 "[Cc]rit?(?:ical)?|CRIT?(?:ICAL)?|[Ss]evere|SEVERE|[Aa]lert|ALERT|"
                 "[Ee]merg(?:ency)?|EMERG(?:ENCY)?", NULL},
    {"MAVEN_VERSION", "(?:\\d++\\.){0,2}(?:\\d+|\\*)(?:[-.](?:RELEASE|SNAPSHOT))?", NULL},

    /* People and networks. */
    {"USERNAME", "[\\w.-]+", NULL},
    {"USER", "%{USERNAME}", NULL},
    {"EMAILLOCALPART", MAIL_ATOM "(?:\\." MAIL_ATOM ")*", NULL},
    {"EMAILADDRESS", "%{EMAILLOCALPART}@%{HOSTNAME}", NULL},
    {"COMMONMAC", "\\h\\h(?::\\h\\h){5}", NULL},
    {"WINDOWSMAC", "\\h\\h(?:-\\h\\h){5}", NULL},
    {"CISCOMAC", "\\h{4}\\.\\h{4}\\.\\h{4}", NULL},
    {"MAC", "%{COMMONMAC}|%{WINDOWSMAC}|%{CISCOMAC}", NULL},
    {"IPV4", "(?<!\\d)" OCTET "(?:\\." OCTET "){3}(?!\\d)", NULL},
    /* Eight groups, or fewer around `::`. The last two may be written as IPv4. */
    {"IPV6", "(?=\\h{0,4}:)(?:(?:" HEXTET ":){6}(?:%{IPV4}|" HEXTET ":" HEXTET ")|"
             "(?:" HEXTET "(?::" HEXTET "){0,6})?::(?:(?:" HEXTET ":){0,6}(?:%{IPV4}|" HEXTET "))?)"
             "(?:%[\\w.-]+)?", NULL},
    {"IP", "%{IPV6}|%{IPV4}", NULL},
    {"HOSTNAME", "\\b" LABEL "(?:\\." LABEL ")*\\.?", NULL},
    {"IPORHOST", "%{IP}|%{HOSTNAME}", NULL},
    {"HOSTPORT", "%{IPORHOST}:%{POSINT}", NULL},

    /* Paths and addresses. */
    {"UNIXPATH", "/[[:alnum:]_/!$%+,.:@~-]*", NULL},
    {"WINPATH", "(?:[A-Za-z]++:|\\\\)\\\\[^*?]*", NULL},
    {"PATH", "%{UNIXPATH}|%{WINPATH}", NULL},
    {"TTY", "/dev/(?:pts|tty)\\w*/?\\d+", NULL},
    {"URIPROTO", "[A-Za-z][A-Za-z\\d+.-]+", NULL},
    {"URIHOST", "%{IPORHOST}" MAYBE(":" AS(POSINT, "port")), "%{IPORHOST}" MAYBE(":%{POSINT}")},
    {"URIPATH", "/[\\w!#-/:;=@{}~]*", NULL},
    {"URIQUERY", "[\\w!#-/:-@\\[\\]{-~]*", NULL},
    {"URIPARAM", "\\?%{URIQUERY}", NULL},
    {"URIPATHPARAM", "%{URIPATH}%{URIPARAM}?", NULL},
    {"URI", "%{URIPROTO}://" MAYBE("%{USER}(?::[^@]*+)?@") "%{URIHOST}?%{URIPATHPARAM}?", NULL},
    {"URN", "urn:[^\\W_][A-Za-z\\d-]{0,31}:(?:[\\w!#$'-/:;=?@]|%\\h\\h)+", NULL},

    /* Dates and times. Months may also be German. */
    {"MONTH", "\\b(?>[Jj](?:an(?:uary?)?|u(?:n[ei]?|l[iy]?))|[Ff]eb(?:ruary?)?|"
              "[Mm](?:[a\\u00e4]?r(?:ch|z)?|a[iy]?)|[Aa](?:pr(?:il)?|ug(?:ust)?)|[Ss]ep(?:tember)?|"
              "[Oo][ck]?t(?:ober)?|[Nn]ov(?:ember)?|[Dd]e[cz](?:ember)?)\\b", NULL},
    {"MONTHNUM", "0?[1-9]|1[012]", NULL},
    {"MONTHNUM2", "0[1-9]|1[012]", NULL},
    {"MONTHDAY", "[12]\\d|3[01]|0?[1-9]", NULL},
    {"DAY", "(?:Mon|Fri|Sun)(?:day)?|Tue(?:sday)?|Wed(?:nesday)?|Thu(?:rsday)?|Sat(?:urday)?",
     NULL},
    {"YEAR", "\\d\\d(?:\\d\\d)?", NULL},
    {"HOUR", "2[0-3]|[01]?\\d", NULL},
    {"ISO8601_HOUR", "[01]\\d|2[0-3]", NULL},
    {"MINUTE", "[0-5]\\d", NULL},
    {"SECOND", "(?:60|[0-5]?\\d)(?:[,.:]\\d+)?", NULL},
    {"ISO8601_SECOND", "%{SECOND}", NULL},
    {"TIME", CLOCK "(?!\\d)", NULL},
    {"TZ", "UTC|[ACEMP][DS]T", NULL},
    {"ISO8601_TIMEZONE", "Z|[-+]%{HOUR}:?%{MINUTE}", NULL},
    {"TIMESTAMP_ISO8601", "%{YEAR}-%{MONTHNUM}-%{MONTHDAY}[ T]%{HOUR}:?%{MINUTE}"
                          MAYBE(":?%{SECOND}") "%{ISO8601_TIMEZONE}?", NULL},
    {"DATE_US", "%{MONTHNUM}[-/]%{MONTHDAY}[-/]%{YEAR}", NULL},
    {"DATE_EU", "%{MONTHDAY}[-./]%{MONTHNUM}[-./]%{YEAR}", NULL},
    {"DATE", "%{DATE_US}|%{DATE_EU}", NULL},
    {"DATESTAMP", "%{DATE}[ -]%{TIME}", NULL},
    {"DATESTAMP_RFC822", "%{DAY} %{MONTH} %{MONTHDAY} %{YEAR} %{TIME} %{TZ}", NULL},
    {"DATESTAMP_RFC2822", "%{DAY}, %{MONTHDAY} %{MONTH} %{YEAR} %{TIME} %{ISO8601_TIMEZONE}", NULL},
    {"DATESTAMP_OTHER", "%{DAY} %{MONTH} %{MONTHDAY} %{TIME} %{TZ} %{YEAR}", NULL},
    {"DATESTAMP_EVENTLOG", "%{YEAR}%{MONTHNUM2}%{MONTHDAY}%{HOUR}%{MINUTE}%{SECOND}", NULL},

    /* Apache's httpd, and servers that log as it does. */
    {"HTTPDATE", "%{MONTHDAY}/%{MONTH}/%{YEAR}:%{TIME} %{INT}", NULL},
    {"HTTPDERROR_DATE", "%{DAY} %{MONTH} %{MONTHDAY} %{TIME} %{YEAR}", NULL},
    {"HTTPDUSER", "%{EMAILADDRESS}|%{USER}", NULL},
    {"HTTPD_COMMONLOG",
     ACCESS_LINE("clientip", AS(HTTPDUSER, "ident"), AS(HTTPDUSER, "auth"),
                 REQUEST_LINE("verb", "request", "httpversion", AS(DATA, "rawrequest")),
                 AS(NUMBER, "response"), AS(NUMBER, "bytes")),
     ACCESS_LINE("source.address", OR_DASH(AS(HTTPDUSER, "apache.access.user.identity")),
                 OR_DASH(AS(HTTPDUSER, "user.name")),
                 REQUEST_LINE("http.request.method", "url.original", "http.version", ".*?"),
                 AS(INT, "http.response.status_code:int"),
                 AS(INT, "http.response.body.bytes:long"))},
    {"HTTPD_COMBINEDLOG",
     "%{HTTPD_COMMONLOG} " AS(QS, "referrer") " " AS(QS, "agent"),
     "%{HTTPD_COMMONLOG} " QUOTES(OR_DASH(AS(DATA, "http.request.referrer"))) " "
         QUOTES(OR_DASH(AS(DATA, "user_agent.original")))},
    {"COMMONAPACHELOG", "%{HTTPD_COMMONLOG}", NULL},
    {"COMBINEDAPACHELOG", "%{HTTPD_COMBINEDLOG}", NULL},
    {"HTTPD20_ERRORLOG", ERROR_LINE_20("loglevel", "clientip"),
     ERROR_LINE_20("log.level", "source.address")},
    {"HTTPD24_ERRORLOG",
     ERROR_LINE_24("module", "loglevel", "pid", "tid", "proxy_errorcode", "proxy_message",
                   "clientip", "clientport", "errorcode"),
     ERROR_LINE_24("apache.error.module", "log.level", "process.pid:long", "process.thread.id:long",
                   "apache.error.proxy.error.code", "apache.error.proxy.error.message",
                   "source.address", "source.port:int", "error.code")},
    {"HTTPD_ERRORLOG", "%{HTTPD20_ERRORLOG}|%{HTTPD24_ERRORLOG}", NULL},

    /* Syslog: RFC 3164, then RFC 5424. */
    {"SYSLOGTIMESTAMP", "%{MONTH} ++%{MONTHDAY} %{TIME}", NULL},
    {"SYSLOGHOST", "%{IPORHOST}", NULL},
    {"PROG", "[!-Z\\\\^-~]+", NULL},
    {"SYSLOGPROG", PROGRAM("program", "pid"), PROGRAM("process.name", "process.pid:int")},
    {"SYSLOGFACILITY", FACILITY("facility", "priority"),
     FACILITY("log.syslog.facility.code:int", "log.syslog.priority:int")},
    {"SYSLOGBASE", SYSLOG_HEAD("logsource"), SYSLOG_HEAD("host.hostname")},
    {"SYSLOGBASE2",
     SYSLOG_TIME("timestamp", "timestamp8601") SYSLOG_SOURCE("logsource") MAYBE(" %{SYSLOGPROG}:"),
     SYSLOG_TIME("timestamp", "timestamp") MAYBE(SYSLOG_SOURCE("host.hostname"))
         MAYBE(" %{SYSLOGPROG}:")},
    {"SYSLOGLINE", "%{SYSLOGBASE2} " REST("message"), NULL},
    {"SYSLOGPAMSESSION",
     PAM_LINE("pam_module", "pam_caller", "pam_session_state", "username", REST("pam_by")),
     PAM_LINE("system.auth.pam.module", "system.auth.pam.origin", "system.auth.pam.session_state",
              "user.name", ".*")},
    {"CRON_ACTION", "[ A-Z]+", NULL},
    {"CRONLOG", CRON_LINE("user", "action"), CRON_LINE("user.name", "system.cron.action")},
    {"SYSLOG5424PRINTASCII", "[!-~]+", NULL},
    {"SYSLOG5424PRI", "<" AS(NONNEGINT, "syslog5424_pri") ">",
     "<" AS(NONNEGINT, "log.syslog.priority:int") ">"},
    {"SYSLOG5424SD", "\\[.*?\\]+", NULL},
    {"SYSLOG5424BASE",
     RFC5424_HEAD("syslog5424_ver", "syslog5424_ts", "syslog5424_host", "syslog5424_app",
                  NIL_OR(SYSLOG5424PRINTASCII, "syslog5424_proc"), "syslog5424_msgid",
                  "syslog5424_sd"),
     RFC5424_HEAD("system.syslog.version", "timestamp", "host.hostname", "process.name",
                  NIL_OR(POSINT, "process.pid:int"), "event.code",
                  "system.syslog.structured_data")},
    {"SYSLOG5424LINE", "%{SYSLOG5424BASE} +" REST("syslog5424_msg"),
     "%{SYSLOG5424BASE} +" REST("message")},

    /* Java and Tomcat. */
    {"JAVACLASS", JAVA_NAME "(?:\\." JAVA_NAME ")*", NULL},
    {"JAVAMETHOD", JAVA_NAME "|<init>|<clinit>", NULL},
    {"JAVAFILE", "[ $\\w.-]+", NULL},
    {"JAVATHREAD", "[A-Z][A-Z]-Processor\\d+", NULL},
    {"JAVALOGMESSAGE", ".*", NULL},
    {"JAVASTACKTRACEPART", STACK_FRAME("class", "method", "file", "line"),
     STACK_FRAME(ORIGIN_CLASS, ORIGIN_METHOD, "log.origin.file.name", "log.origin.file.line:int")},
    {"CATALINA7_DATESTAMP", NULL, TWELVE_HOUR_STAMP},
    {"CATALINA8_DATESTAMP", NULL, "%{MONTHDAY}-%{MONTH}-%{YEAR} " CLOCK},
    {"CATALINA_DATESTAMP", TWELVE_HOUR_STAMP, "%{CATALINA8_DATESTAMP}|%{CATALINA7_DATESTAMP}"},
    {"CATALINA7_LOG", NULL,
     AS(CATALINA7_DATESTAMP, "timestamp") " " AS(JAVACLASS, ORIGIN_CLASS)
         MAYBE(" " AS(JAVAMETHOD, ORIGIN_METHOD)) "\\s*" MAYBE(AS(LOGLEVEL, "log.level") ":") " "
         REST("message")},
    {"CATALINA8_LOG", NULL,
     AS(CATALINA8_DATESTAMP, "timestamp") " " AS(LOGLEVEL, "log.level") " "
         BRACKETS(AS(DATA, "java.log.origin.thread.name")) " " AS(JAVACLASS, ORIGIN_CLASS) "\\."
         AS(JAVAMETHOD, ORIGIN_METHOD) "? " REST("message")},
    {"CATALINALOG",
     AS(CATALINA_DATESTAMP, "timestamp") " " AS(JAVACLASS, "class") " " REST("logmessage"),
     "%{CATALINA8_LOG}|%{CATALINA7_LOG}"},
    {"TOMCAT7_LOG", NULL, "%{CATALINA7_LOG}"},
    {"TOMCAT8_LOG", NULL, "%{CATALINA8_LOG}"},
    {"TOMCATLEGACY_DATESTAMP", NULL, ZONED_STAMP},
    {"TOMCATLEGACY_LOG", NULL,
     BARRED_LINE(TOMCATLEGACY_DATESTAMP, "log.level", ORIGIN_CLASS, "message")},
    {"TOMCAT_DATESTAMP", ZONED_STAMP, "%{CATALINA_DATESTAMP}|%{TOMCATLEGACY_DATESTAMP}"},
    {"TOMCATLOG", BARRED_LINE(TOMCAT_DATESTAMP, "level", "class", "logmessage"),
     "%{CATALINALOG}|%{TOMCATLEGACY_LOG}"},

    /* HAProxy. */
    {"HAPROXYTIME",
     AS(HOUR, "haproxy_hour") ":" AS(MINUTE, "haproxy_minute") ":" AS(SECOND, "haproxy_second")
         "(?!\\d)", "%{TIME}"},
    {"HAPROXYDATE",
     AS(MONTHDAY, "haproxy_monthday") "/" AS(MONTH, "haproxy_month") "/" AS(YEAR, "haproxy_year")
         ":" AS(HAPROXYTIME, "haproxy_time") "\\." AS(INT, "haproxy_milliseconds"),
     "%{MONTHDAY}/%{MONTH}/%{YEAR}:%{HAPROXYTIME}\\.\\d+"},
    {"HAPROXYCAPTUREDREQUESTHEADERS", AS(DATA, "captured_request_headers"),
     AS(DATA, "haproxy.http.request.captured_headers")},
    {"HAPROXYCAPTUREDRESPONSEHEADERS", AS(DATA, "captured_response_headers"),
     AS(DATA, "haproxy.http.response.captured_headers")},
    {"HAPROXYURI", NULL,
     PROXY_TARGET("url.scheme", "url.username",
                  AS(IPORHOST, "url.domain") MAYBE(":" AS(POSINT, "url.port:int")),
                  AS(URIPATH, "url.path") MAYBE("\\?" AS(URIQUERY, "url.query")))},
    {"HAPROXYHTTPBASE",
     PLAIN_PROXY_CLIENT AS(INT, "time_request") "/" PLAIN_PROXY_WAITS
         AS(INT, "time_backend_response") "/" TOKEN("time_duration") " "
         AS(INT, "http_status_code") " " TOKEN("bytes_read") " " TOKEN("captured_request_cookie")
         " " TOKEN("captured_response_cookie") " " PLAIN_PROXY_LOAD
         PROXY_REQUEST("http_verb",
                       PROXY_TARGET("http_proto", "http_user", AS(URIHOST, "http_host"),
                                    AS(URIPATHPARAM, "http_request")),
                       "http_version"),
     ECS_PROXY_CLIENT ECS_WAIT("http.request.time_wait_ms") ECS_PROXY_WAITS
         ECS_WAIT("http.request.time_wait_without_data_ms") TOKEN("haproxy.total_time_ms") " "
         AS(INT, "http.response.status_code:int") " " AS(INT, "source.bytes:long") " "
         OR_DASH(TOKEN("haproxy.http.request.captured_cookie")) " "
         OR_DASH(TOKEN("haproxy.http.response.captured_cookie")) " " ECS_PROXY_LOAD
         PROXY_REQUEST("http.request.method", AS(HAPROXYURI, "url.original"), "http.version")},
    {"HAPROXYHTTP", PLAIN_PROXY_SOURCE "%{HAPROXYHTTPBASE}", ECS_PROXY_SOURCE "%{HAPROXYHTTPBASE}"},
    {"HAPROXYTCP",
     PLAIN_PROXY_SOURCE PLAIN_PROXY_CLIENT PLAIN_PROXY_WAITS TOKEN("time_duration") " "
         TOKEN("bytes_read") " " PLAIN_PROXY_LOAD,
     ECS_PROXY_SOURCE ECS_PROXY_CLIENT ECS_PROXY_WAITS TOKEN("haproxy.total_time_ms") " "
         AS(INT, "source.bytes:long") " " ECS_PROXY_LOAD},

    /* Other programs. */
    {"RUBY_LOGLEVEL", "INFO|DEBUG|WARN|ERROR|FATAL", NULL},
    {"RUBY_LOGGER", RUBY_LINE("pid", "loglevel", "progname"),
     RUBY_LINE("process.pid:int", "log.level", "process.name")},
    {"REDISTIMESTAMP", "%{MONTHDAY} %{MONTH} %{TIME}", NULL},
    {"REDISLOG", REDIS_LINE("pid"), REDIS_LINE("process.pid:int")},
    {"POSTGRESQL", POSTGRES_LINE("%{TZ}", "user_id", "connection_id", "pid"),
     POSTGRES_LINE(AS(TZ, "event.timezone"), "user.name", "postgresql.log.connection_id",
                   "process.pid:int")},
    {"MONGO3_SEVERITY", "\\w", NULL},
    {"MONGO3_COMPONENT", "%{WORD}|-", "%{WORD}"},
    {"MONGO3_LOG", MONGO_LINE("severity", AS(MONGO3_COMPONENT, "component"), "context"),
     MONGO_LINE("log.level", OR_DASH(AS(MONGO3_COMPONENT, "mongodb.component")),
                "mongodb.context")},
};
/* clang-format on */

const NamedPattern *grok_bank(size_t *count)
{
    *count = COUNT_OF(bank);
    return bank;
}

const char *named_pattern_text(const NamedPattern *pattern, bool ecs)
{
    return ecs && pattern->ecs ? pattern->ecs : pattern->plain;
}

bool grok_read_ecs_mode(Str mode, bool *ecs, Error *err)
{
    *ecs = str_is(mode, "v1");
    return *ecs || !mode.ptr || str_is(mode, "disabled") ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[ecs_compatibility] unsupported mode '%.*s'",
                     STR_ARG(mode));
}
