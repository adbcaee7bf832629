package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.doctor.Observation.Place;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The methods that a pool's waiters are in, each with the first line at which one waits.
 *
 * <p>A pool does not record its borrowers. But they came the way that its waiters are on, so a thread counts as a holder if it
 * is in one of the waiters' methods, and further on.
 */
final class BorrowPath {
    /** The methods of libraries that borrow for their callers. */
    private static final Pattern LENDER = Pattern.compile("(?i)transaction|jdbc|template|session");

    private static final int CALLERS = 3;

    private final Map<String, Integer> borrowers = new HashMap<>();
    private final Map<String, Integer> callers = new HashMap<>();
    private final Set<String> lenders = new HashSet<>();
    private final Set<String> poolPackages = new HashSet<>();
    private final IdentityHashMap<Place, Boolean> past = new IdentityHashMap<>();

    BorrowPath(Crowd waiters) {
        waiters.observed().map(Observation::place).distinct().forEach(this::add);
    }

    /** With {@code byCallers}, it goes by the methods further out, for a borrower that returns what it has borrowed. */
    boolean isPast(Place place, boolean byCallers) {
        if (byCallers) return place.stack().stream().anyMatch(frame -> isLater(frame, callers));
        return past.computeIfAbsent(place, _ -> {
            boolean inProgram = place.stack().stream().anyMatch(Frames::isApplication);
            for (StackTraceElement frame : place.stack()) {
                if (isLater(frame, borrowers) || lenders.contains(Frames.method(frame))) return true;
                if (inProgram && poolPackages.contains(packageOf(frame))) return true;
            }
            return false;
        });
    }

    boolean borrowsAgain(Place place) {
        List<String> passed = new ArrayList<>();
        for (StackTraceElement frame : place.stack()) {
            String method = Frames.method(frame);
            boolean borrows =
                    borrowers.containsKey(method) || (lenders.contains(method) && method.contains("Transaction"));
            // Overloads call each other, so only a method that is entered again from elsewhere counts.
            if (borrows && passed.contains(method) && !passed.getLast().equals(method)) return true;
            if (isLater(frame, borrowers)) return true;
            passed.add(method);
        }
        return false;
    }

    private void add(Place place) {
        List<StackTraceElement> stack = place.stack();
        int poolFrame = WaitKind.poolFrame(stack);
        int site = stack.indexOf(place.site());
        for (int i = 0; i < site; i++) {
            StackTraceElement frame = stack.get(i);
            if (!Frames.isProgram(frame) || Frames.isApplication(frame)) continue;
            if (i > poolFrame && LENDER.matcher(Frames.method(frame)).find()) lenders.add(Frames.method(frame));
            // A pool's wrappers of what it lends are in its own package.
            if (i <= poolFrame && frame.getClassName().contains("Pool")) poolPackages.add(packageOf(frame));
        }
        if (site < 0) return;
        borrowers.merge(Frames.method(stack.get(site)), stack.get(site).getLineNumber(), Math::min);
        stack.stream()
                .skip(site + 1L)
                .filter(Frames::isApplication)
                .limit(CALLERS)
                .forEach(frame -> callers.merge(Frames.method(frame), frame.getLineNumber(), Math::min));
    }

    private static boolean isLater(StackTraceElement frame, Map<String, Integer> lines) {
        return frame.getLineNumber() > lines.getOrDefault(Frames.method(frame), Integer.MAX_VALUE);
    }

    private static String packageOf(StackTraceElement frame) {
        return frame.getClassName().substring(0, frame.getClassName().lastIndexOf('.') + 1);
    }
}
