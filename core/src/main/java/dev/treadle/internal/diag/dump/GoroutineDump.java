package dev.treadle.internal.diag.dump;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes goroutines in Go's format, or as JSON. */
public final class GoroutineDump {
    private static final int FRAMES_AT_EACH_END = 50;

    private GoroutineDump() {}

    public static void write(Stream<GoroutineSnapshot> snapshots, boolean grouped, boolean json, Appendable out)
            throws IOException {
        Stream<String> entries = grouped
                ? GoroutineGroup.of(snapshots).stream()
                        .map(group -> json ? json(group).toString() : text(group))
                : snapshots.map(snapshot -> json ? json(snapshot).toString() : text(snapshot));
        if (json) out.append(grouped ? "{\"groups\":[\n" : "{\"goroutines\":[\n");
        String[] separator = {""};
        try {
            entries.forEachOrdered(entry -> {
                try {
                    out.append(separator[0]).append(entry);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
                separator[0] = json ? ",\n" : "\n";
            });
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        if (json) out.append("\n]}\n");
    }

    public static String text(GoroutineSnapshot goroutine) {
        String name = goroutine.name().isEmpty() ? "" : ", name \"" + Text.inert(goroutine.name()) + "\"";
        long minutes = goroutine.waitedSeconds() / 60;
        var text = new StringBuilder("goroutine " + goroutine.id() + " [" + goroutine.fullStatus());
        if (minutes > 0) text.append(", ").append(minutes).append(" minutes");
        text.append(marks(goroutine)).append(name).append("]:\n").append(text(goroutine.stack()));
        String parent = goroutine.creatorId() == 0 ? "" : "goroutine " + goroutine.creatorId();
        if (goroutine.creator() != null) text.append(createdBy(goroutine.creator(), parent));
        else if (!parent.isEmpty()) text.append("created by ").append(parent).append('\n');
        return text.toString();
    }

    public static String text(GoroutineGroup group) {
        GoroutineSnapshot first = group.first();
        if (group.count() == 1) return text(first);
        long least = group.shortestWait() / 60;
        long most = group.longestWait() / 60;
        String waited = most == 0 ? "" : ", " + (least == most ? "" : least + " to ") + most + " minutes";
        String ids = group.ids().stream().map(String::valueOf).collect(Collectors.joining(", "));
        return group.count() + " goroutines [" + first.fullStatus() + waited + marks(first) + "]: " + ids
                + (group.count() > group.ids().size() ? ", ...\n" : "\n") + text(first.stack())
                + (first.creator() == null ? "" : createdBy(first.creator(), ""));
    }

    public static String text(List<StackTraceElement> stack) {
        var text = new StringBuilder();
        int elided = stack.size() - 2 * FRAMES_AT_EACH_END;
        for (int i = 0; i < stack.size(); i++) {
            if (i == FRAMES_AT_EACH_END && elided > 0) {
                text.append("...").append(elided).append(" frames elided...\n");
                i += elided;
            }
            text.append(Frames.method(stack.get(i))).append("(...)\n\t");
            text.append(Frames.location(stack.get(i))).append('\n');
        }
        return text.toString();
    }

    public static Json json(GoroutineSnapshot goroutine) {
        var json = new Json().put("id", goroutine.id()).put("name", goroutine.name());
        json.put("waitedSeconds", goroutine.waitedSeconds());
        return addSharedFields(
                json.put("creatorId", goroutine.creatorId() == 0 ? null : goroutine.creatorId()), goroutine);
    }

    public static Json json(GoroutineGroup group) {
        var json = new Json().put("count", group.count()).put("firstIds", group.ids());
        json.put("shortestWaitSeconds", group.shortestWait()).put("longestWaitSeconds", group.longestWait());
        return addSharedFields(json, group.first());
    }

    private static Json addSharedFields(Json json, GoroutineSnapshot goroutine) {
        return json.put("state", goroutine.state().name().toLowerCase(Locale.ROOT))
                .put("status", goroutine.status())
                .put("delay", goroutine.delayLabel())
                .put("schedulingGroup", goroutine.group().isEmpty() ? null : goroutine.group())
                .put("lockedToThread", goroutine.locked())
                .put("pinned", goroutine.pinned())
                .put("lockOwner", goroutine.lockOwner())
                .put("creator", Frames.json(goroutine.creator()))
                .put("stack", goroutine.stack().stream().map(Frames::json).toList());
    }

    private static String marks(GoroutineSnapshot goroutine) {
        return (goroutine.locked() ? ", locked to thread" : "")
                + (goroutine.pinned() ? ", pinned" : "")
                + (goroutine.lockOwner() == null ? "" : ", held by " + goroutine.lockOwner())
                + (goroutine.group().isEmpty() ? "" : ", group \"" + Text.inert(goroutine.group()) + "\"");
    }

    private static String createdBy(StackTraceElement site, String parent) {
        return "created by " + Frames.method(site) + (parent.isEmpty() ? "" : " in " + parent) + "\n\t"
                + Frames.location(site) + "\n";
    }
}
