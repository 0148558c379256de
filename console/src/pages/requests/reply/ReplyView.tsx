import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatBytes, formatMillis } from "../../../shared/format";
import { save } from "../../../shared/save";
import { Empty } from "../../../ui/Empty";
import { Icon } from "../../../ui/Icon";
import { mountViewer } from "../editor/viewer";
import { type Reply, SHOWN_BYTES } from "../exchange";
import { ProfileTree } from "./ProfileTree";
import { StatusBadge } from "./StatusBadge";

export function TextView({ text, isJson }: { text: string; isJson: boolean }) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const view = host.current && mountViewer(host.current, text, isJson);
    return () => view?.destroy();
  }, [text, isJson]);
  return <div ref={host} class="requests-code requests-reply" />;
}

export function ReplyView({ reply }: { reply: Reply }) {
  const [prefersText, setPrefersText] = useState(false);
  const hasProfile = reply.profile.length > 0;
  const showsProfile = hasProfile && !prefersText;
  return (
    <>
      <header>
        <span class="requests-figures" role="status">
          <StatusBadge status={reply.status} />
          <span>{formatMillis(reply.millis)}</span>
          <span>{formatBytes(reply.body.size)}</span>
        </span>
        <code class="requests-sent muted grow" title={reply.sent}>
          {reply.sent}
        </code>
        {hasProfile &&
          ["Profile", "JSON"].map((name) => (
            <button
              key={name}
              type="button"
              class="quiet"
              aria-pressed={showsProfile === (name === "Profile")}
              onClick={() => setPrefersText(name === "JSON")}
            >
              {name}
            </button>
          ))}
        <button
          type="button"
          class="quiet"
          title="Download the reply"
          aria-label="Download the reply"
          disabled={!reply.body.size}
          onClick={() => save(reply.body, reply.isJson ? "reply.json" : "reply.txt")}
        >
          <Icon name="download" />
        </button>
      </header>
      {showsProfile ? (
        <ProfileTree steps={reply.profile} />
      ) : reply.shown ? (
        <TextView text={reply.shown} isJson={reply.isJson} />
      ) : (
        <Empty icon="code" title="The reply has no body" />
      )}
      {!showsProfile && reply.body.size > SHOWN_BYTES && (
        <footer>
          These are the first {formatBytes(SHOWN_BYTES)}. Download the reply for all of it, or ask
          for less with filter_path.
        </footer>
      )}
    </>
  );
}
