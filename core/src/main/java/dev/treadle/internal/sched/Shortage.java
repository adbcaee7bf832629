package dev.treadle.internal.sched;

import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.config.Text;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Sysmon's answer when no M was to be had (L4): work waits and is retried, and one warning says who has the threads. */
final class Shortage {
    private static final int MOST_SAMPLED = 100;

    private final SchedulerCore scheduler;
    private boolean warned;

    Shortage(SchedulerCore scheduler) {
        this.scheduler = scheduler;
    }

    void review() {
        String reason = scheduler.machines.takeShortage();
        if (reason == null) return;
        if (scheduler.hasWork()) scheduler.watcher.interrupt(); // Its thread is better spent on the work.
        scheduler.wakeIfNeeded();
        if (!warned) warn(reason);
    }

    private void warn(String reason) {
        List<Machine> machines = scheduler.machines.list();
        Map<String, Integer> calls = new TreeMap<>();
        int step = machines.size() / MOST_SAMPLED + 1;
        for (int i = 0; i < machines.size(); i += step) {
            Routine routine = machines.get(i).routine;
            if (routine == null) continue;
            String call = describe(routine.thread().getStackTrace());
            calls.put(call, calls.getOrDefault(call, 0) + step);
        }
        warned = true;
        var message = new StringBuilder(scheduler.name() + " has " + (machines.size() + 1) + " threads and " + reason);
        message.append(", so work waits for one of them.");
        for (Map.Entry<String, Integer> call : calls.entrySet()) {
            message.append(System.lineSeparator()).append(step > 1 ? "  about " : "  ");
            message.append(call.getValue()).append(" in ").append(Text.inert(call.getKey()));
        }
        StandardError.warn(message.toString());
    }

    /** Names the innermost call, and the program's own method that led to it. */
    private static String describe(StackTraceElement[] stack) {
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
