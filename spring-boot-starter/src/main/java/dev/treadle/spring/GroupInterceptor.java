package dev.treadle.spring;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.treadle.SchedulingGroup;
import dev.treadle.spring.RouteGroups.Route;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.AsyncHandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.function.HandlerFunction;

/**
 * Runs each dispatch of a request in the group of the first route that the request matched. Only the first dispatch can be
 * shed: by an async or error dispatch, the work has been done.
 */
final class GroupInterceptor implements AsyncHandlerInterceptor {
    private static final Log LOG = LogFactory.getLog(GroupInterceptor.class);
    private static final String VISIT = Visit.class.getName();
    private static final byte[] REFUSAL = """
            {"title":"Service Unavailable","status":503,"detail":"This route is overloaded. Try again later."}
            """.getBytes(US_ASCII);

    private final RouteGroups routes;
    private final TreadleProperties.Shedding shedding;
    private final AtomicBoolean saidUnmeasured = new AtomicBoolean();

    GroupInterceptor(RouteGroups routes, TreadleProperties.Shedding shedding) {
        this.routes = routes;
        this.shedding = shedding;
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws IOException {
        if (request.getAttribute(VISIT) instanceof Visit visit) {
            visit.beginDispatch();
            return true;
        }
        Route route = routeOf(request, handler).orElse(null);
        if (route == null) return true;
        boolean mayShed =
                shedding.enabled() && route.isSheddable() && request.getDispatcherType() == DispatcherType.REQUEST;
        if (mayShed && route.group().isOverloaded()) {
            refuse(response);
            return false;
        }
        var visit = new Visit(route.group());
        request.setAttribute(VISIT, visit);
        visit.beginDispatch();
        if (!visit.isMeasured() && !saidUnmeasured.get() && !saidUnmeasured.getAndSet(true)) {
            LOG.info("Requests do not run on Treadle's scheduler, so their groups measure and shed nothing. "
                    + "That needs -javaagent:treadle.jar and spring.threads.virtual.enabled=true.");
        }
        return true;
    }

    @Override
    public void afterCompletion(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable Exception failure) {
        if (request.getAttribute(VISIT) instanceof Visit visit) visit.endDispatch();
    }

    /** Spring calls this instead of {@link #afterCompletion} when the answer is to come later. */
    @Override
    public void afterConcurrentHandlingStarted(
            HttpServletRequest request, HttpServletResponse response, Object handler) {
        afterCompletion(request, response, handler, null);
    }

    /**
     * Other handlers get the URLs that match no route, such as the one for static files, and some give the URL itself as
     * their pattern. The error page is no route of the request's either.
     */
    private Optional<Route> routeOf(HttpServletRequest request, Object handler) {
        boolean isRoute = (handler instanceof HandlerMethod || handler instanceof HandlerFunction<?>)
                && request.getDispatcherType() != DispatcherType.ERROR;
        return isRoute && request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE) instanceof String pattern
                ? routes.find(pattern)
                : Optional.empty();
    }

    /** Not {@code sendError}, whose second dispatch costs CPU, and which a security filter may turn into a 401. */
    private void refuse(HttpServletResponse response) throws IOException {
        response.setStatus(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
        response.setHeader(
                HttpHeaders.RETRY_AFTER, String.valueOf(shedding.retryAfter().toSeconds()));
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.getOutputStream().write(REFUSAL);
    }

    /**
     * One request's stay in its group. Forwards and includes nest on one thread. The container starts an async or error
     * dispatch only once the last has returned, so each entry is closed on its own thread.
     */
    private static final class Visit {
        private final SchedulingGroup group;
        private SchedulingGroup.@Nullable Entry entry;
        private int nested;

        Visit(SchedulingGroup group) {
            this.group = group;
        }

        void beginDispatch() {
            if (entry == null) entry = group.enter();
            else nested++;
        }

        boolean isMeasured() {
            return entry != null && entry.isMeasured();
        }

        /** Spring ends a dispatch twice if one nested in it went async, and the second time does nothing. */
        void endDispatch() {
            if (nested > 0) {
                nested--;
            } else if (entry != null) {
                SchedulingGroup.Entry open = entry;
                entry = null;
                open.close();
            }
        }
    }
}
