import { ITEM_ID_NAMES, ITEM_WORDS, ORDER_NAMES, USER_NAMES } from './column-names.ts';

/** The column keys of each event field, space-separated, in order of preference. */
export const EVENT_COLUMN_KEYS = {
  user: USER_NAMES,
  visitor: 'visitorid visitor userpseudoid anonymousid sessionid session usersession',
  previousUser: '',
  item: `${ITEM_ID_NAMES} ${ITEM_WORDS} itemname productname itemdescription movietitle title`,
  itemFallback: '',
  lines: '',
  type: 'eventtype eventname event type action interaction interactiontype behavior behaviour behaviortype feedbacktype',
  rating:
    'rating ratings stars starrating userrating bookrating reviewrating ratingvalue score reviewscore overall ' +
    'bewertung valoracion puntuacion calificacion avaliacao valutazione voto beoordeling ocena',
  value: 'eventvalue',
  seconds: 'seconds durationseconds dwellseconds timeonpage',
  quantity:
    'quantity qty itemquantity productqty quantityordered menge anzahl quantite cantidad quantidade quantita aantal',
  price: 'unitprice price itemprice productprice priceeach einzelpreis preis prixunitaire prix preciounitario precio',
  lineTotal: 'linetotal',
  order: ORDER_NAMES,
  at:
    'at timestamp eventtimestamp eventtime datetime invoicedate orderdate createdat datecreated sentat occurredat ' +
    'purchasedat purchasedate transactiondate ratedat reviewdate unixreviewtime unixtime ts date eventdate created ' +
    'saledate orderedat ordertime orderpurchasetimestamp transactiondt tdat createdon dateadded bestelldatum datum zeitstempel fecha time',
  clock: 'time uhrzeit heure hora',
  zone: '',
  position: 'position',
  via: 'via',
  status: 'orderstatus financialstatus orderstate status',
  lineStatus: 'itemstatus linestatus lineitemstatus orderitemstatus',
  cancelled: 'cancelledat canceledat',
  parentLine: '',
};

/** A field that a column of an events file can map to. */
export type EventField = keyof typeof EVENT_COLUMN_KEYS;
