import * as z from 'zod/mini';

const SECRET_REFERENCE =
  /^(ssm:\/?[\w.-][\w./-]*|secretsmanager:[\w/+=.@-]+|arn:[\w-]+:(ssm|secretsmanager):[\w-]+:\d{12}:(parameter\/|secret:)[\w/+=.@-]+)$/;

/** The location of a secret. The message does not quote the value, which may be the secret itself. */
export const secretReferenceSchema = z
  .string()
  .check(
    z.regex(SECRET_REFERENCE, 'must be "secretsmanager:NAME", "ssm:/NAME" or the ARN of either, not the secret itself'),
  );
