import { jsonOf } from '../../adapters/read-body';
import type { Attempt } from '../../core/attempt';
import { interpret, type RawResponse, type Reading } from '../../core/reading';
import { missing } from '../../support/check';

/** Lets the app say what an attempt's end means. If its hook throws, the default reading stands for the budget. */
export async function readByHooks(attempt: Attempt): Promise<void> {
  const { result, failure, fate } = attempt;
  const { job, request, scheduler } = attempt.call;
  const { readResponse, readError } = scheduler.policy.options;
  if (!request) return;
  function feedbackOf(response: RawResponse, reading: Reading) {
    if (reading.quotas && !scheduler.seams.read) missing('a reading with quotas', 'learning');
    return interpret(response, request?.method, reading, scheduler.seams.read);
  }

  if (failure) {
    const reading = fate !== 'aborted' && (await readError?.(failure.error, request));
    if (!reading) return;
    const feedback = feedbackOf({ status: 0, headers: {} }, reading);
    // A browser that is offline has sent nothing to refuse.
    if (feedback.refused && fate !== 'unsent') Object.assign(attempt, { fate: 'answered', feedback });
    else if (feedback.quotas.length) attempt.feedback = feedback;
  } else if (readResponse && job.responseOf) {
    const response = job.responseOf(result);
    const { status, headers } = result as Response;
    const answer = job.answerOf?.(result) ?? { status, headers, json: () => jsonOf(result as Response) };
    const reading = await readResponse(answer, request);
    if (reading) attempt.feedback = feedbackOf(response, reading);
  }
}
