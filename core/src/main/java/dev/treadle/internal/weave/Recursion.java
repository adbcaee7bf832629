package dev.treadle.internal.weave;

import static dev.treadle.internal.weave.Opcodes.INVOKEDYNAMIC;
import static dev.treadle.internal.weave.Opcodes.INVOKEINTERFACE;
import static dev.treadle.internal.weave.Opcodes.INVOKESTATIC;

import dev.treadle.internal.weave.MethodCode.Call;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Places the checks for code that runs long with no loop of its own.
 *
 * <ul>
 *   <li>A call on a cycle within the class gets one.
 *   <li>A cycle through other classes cannot be seen. But the stack's size ends it soon unless it branches, so a method
 *       gets one where it repeats a call that could lead back to it.
 *   <li>A lambda that makes calls gets one, since the loop around it may be the JDK's.
 * </ul>
 *
 * Checking before the call, not on entry, spares the base case, which is half of all calls in a binary recursion.
 */
final class Recursion {
    record Edge(MethodCode caller, MethodCode callee) {}

    /** The later code that may follow some calls. */
    record Reach(int straightUntil, int resumesAt) {}

    private final ClassImage image;
    private final Callees callees;
    private final Set<MethodCode> onCycle;

    Recursion(ClassImage image, Callees callees) {
        this.image = image;
        this.callees = callees;
        onCycle = findCycles();
    }

    /** Drops each call whose caller nobody calls, or whose callee calls nobody, until only cycles are left. */
    private Set<MethodCode> findCycles() {
        List<Edge> edges = new ArrayList<>();
        for (MethodCode method : image.methods) {
            for (Call call : method.calls) {
                MethodCode callee = call.opcode() == INVOKEDYNAMIC ? null : callees.own(call.reference());
                if (callee != null && !callee.isLeaf()) edges.add(new Edge(method, callee));
            }
        }
        while (true) {
            Set<MethodCode> calling = new HashSet<>();
            Set<MethodCode> called = new HashSet<>();
            for (Edge edge : edges) {
                calling.add(edge.caller());
                called.add(edge.callee());
            }
            List<Edge> kept = new ArrayList<>();
            for (Edge edge : edges) {
                if (called.contains(edge.caller()) && calling.contains(edge.callee())) kept.add(edge);
            }
            if (kept.size() == edges.size()) return calling;
            edges = kept;
        }
    }

    void placeChecksInLambdas() {
        for (int index = 1; index < image.poolSize(); index++) {
            if (image.tag(index) != ClassImage.METHOD_HANDLE) continue;
            MethodCode body = callees.own(image.handleTarget(index));
            if (body != null && callees.callsOut(body, 0, body.length)) body.checks.set(0);
        }
    }

    void placeChecks(MethodCode method) {
        boolean recursive = onCycle.contains(method);
        if (!recursive && method.calls.size() < 2) return;
        Map<Integer, Reach> seen = new HashMap<>();
        for (Call call : method.calls) {
            if (call.opcode() == INVOKEDYNAMIC) continue;
            boolean needed = (recursive && onCycle.contains(callees.own(call.reference())))
                    || (mayLeadBack(call) && repeats(method, call, seen));
            if (needed && method.checkBefore(call, 0)) method.callChecks.set(call.pc());
        }
    }

    /** Notes a call, and tells whether a like one may have run before it. Those in other branches have not. */
    private boolean repeats(MethodCode method, Call call, Map<Integer, Reach> seen) {
        Reach earlier = seen.get(likeness(call));
        int transfer = method.nextTransfer(call.pc());
        int resumesAt = Math.min(method.destination(transfer), earlier == null ? MethodCode.OUT : earlier.resumesAt());
        seen.put(likeness(call), new Reach(transfer, resumesAt));
        return earlier != null && (call.pc() < earlier.straightUntil() || call.pc() >= earlier.resumesAt());
    }

    private boolean mayLeadBack(Call call) {
        int owner = image.owner(call.reference());
        int signature = image.signature(call.reference());
        if (image.startsWith(signature >>> 16, "<")) return false;
        MethodCode namesake = callees.namesake(call.reference());
        boolean mayLandHere = namesake != null && !namesake.isLeaf();
        if (image.startsWith(owner, "java/")) {
            return image.startsWith(owner, "java/util/function/")
                    || (mayLandHere && (call.opcode() == INVOKEINTERFACE || image.is(owner, "java/lang/Object")));
        }
        // A call with no arguments is most often a getter's.
        return (mayLandHere || !image.startsWith(signature & 0xFFFF, "()")) && !callees.isTrivial(call);
    }

    /** Static methods that recurse through each other tend to differ in name only. */
    private int likeness(Call call) {
        int signature = image.signature(call.reference());
        return call.opcode() == INVOKESTATIC ? signature & 0xFFFF : signature;
    }
}
