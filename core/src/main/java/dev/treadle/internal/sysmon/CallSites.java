package dev.treadle.internal.sysmon;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Routine;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Says, for a warning, which calls hold a set of Ms. */
final class CallSites {
    private static final int MOST_SAMPLED = 100;

    private CallSites() {}

    /** Loads and links what {@link #describe} needs. Some other thread must call it before sysmon may use this class. */
    static void prepare() {
        String call = callOf(Stacks.of(Thread.currentThread()));
        var _ = format(new TreeMap<>(Map.of(call + "\n", 1)), false);
    }

    /** Returns an indented line for each call, with its count. Each line starts with a line separator. */
    static String describe(List<Machine> machines) {
        Map<String, Integer> calls = new TreeMap<>();
        int step = machines.size() / MOST_SAMPLED + 1;
        for (int i = 0; i < machines.size(); i += step) {
            Routine routine = machines.get(i).routine();
            if (routine == null) continue;
            String call = callOf(Stacks.of(routine.thread()));
            calls.put(call, calls.getOrDefault(call, 0) + step);
        }
        return format(calls, step > 1);
    }

    private static String format(Map<String, Integer> calls, boolean sampled) {
        var lines = new StringBuilder();
        for (Map.Entry<String, Integer> call : calls.entrySet()) {
            lines.append(System.lineSeparator()).append(sampled ? "  about " : "  ");
            lines.append(call.getValue()).append(" in ").append(Text.inert(call.getKey()));
        }
        return lines.toString();
    }

    /** Names the innermost call, and the program's own method that led to it. */
    private static String callOf(StackTraceElement[] stack) {
        if (stack.length == 0) return "a goroutine that is starting or ending";
        String call = stack[0].getClassName() + "." + stack[0].getMethodName();
        for (StackTraceElement frame : stack) {
            String module = frame.getModuleName();
            boolean jdk = module != null && (module.startsWith("java.") || module.startsWith("jdk."));
            if (!jdk && !frame.getClassName().startsWith("dev.treadle.internal.")) return call + " from " + frame;
        }
        return call;
    }
}
